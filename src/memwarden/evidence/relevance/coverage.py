"""Rules on which of a clause's words a statement must show."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.polarity import is_switch, states_switch
from memwarden.evidence.relevance.reading import Reading, shows_any
from memwarden.evidence.relevance.terms import Kind, Term, not_shown
from memwarden.evidence.relevance.wording import atoms, wording

_BY_MEANS_OF = words.word_set("with by via using through uses use")
_SERVES = words.word_set("handles provides powers manages does")
_DEFINITE = words.word_set("the its their our this your before after")
_ATTRIBUTE = re.compile(
    r"(?<=[\s(,-])([A-Za-z][\w-]*)(?:=|: |(?<=[a-z]) (?=[A-Z]))"
    r"[\"':]?(?:\w+\.)*([A-Za-z][A-Za-z_-]+)\b(?![(.]| =)"
)
_COMMON_NOUN = re.compile(r"(?:[^i]s|ing|ed|ion|ly)$")


def exact_terms(reading: Reading) -> str | None:
    """Every number, name and literal is there, whole and in the right unit."""
    wrong = [t for t in reading.missing if t.is_exact or words.is_judgement(t.word)]
    return not_shown(wrong) if wrong else None


def coverage(reading: Reading) -> str | None:
    """What the clause is about, and what it says of it, are both there."""
    if not reading.on_line and not (reading.stated and reading.continues_on_line):
        return not_shown(reading.missing or reading.terms)
    if not reading.missing or names_a_purpose(reading):
        return None
    is_anchored = reading.states_value or states_switch(reading)
    wrong = _unseen_subject(reading) or (
        _unseen_beside_value(reading) if is_anchored else _unseen_beside_topic(reading)
    )
    return not_shown(wrong) if wrong else None


def same_value(reading: Reading) -> str | None:
    """Where the line has one value, the clause does not put another."""
    if names_a_purpose(reading):
        return None
    clause = reading.clause
    wrong = [term for term in reading.foreign if _is_used_as_a_name(clause.terms, term)]
    if not (reading.states_value or states_switch(reading)):
        general = (t for t in reading.terms if t not in reading.shown and _could_be_a_value(t))
        wrong += [term for term in general if _is_used_as_a_name(clause.terms, term)]
    asserted = clause.predicate[1:] if clause.verb is not None else clause.terms[-2:]
    is_pinned = any(term.is_exact and term in asserted for term in reading.on_line)
    if reading.has_unclaimed_value and not (is_pinned or states_switch(reading)):
        wrong += [term for term in asserted if term in reading.foreign]
        if not reading.states_value and clause.verb is not None:
            direct = takewhile(lambda term: term.word not in ("in", "at", "under"), asserted)
            wrong += [t for t in direct if t not in reading.shown and _could_be_a_value(t)]
    return not_shown(wrong) if wrong and not reading.declares_package else None


def same_attribute(reading: Reading) -> str | None:
    """A clause that names `on_delete=PROTECT` by its key does not give it another value."""
    clause = reading.clause
    own_words = [term for term in reading.foreign if term in clause.predicate]
    sentence = [t for t in (*reading.terms, *clause.context) if t.kind is not Kind.GRAMMAR]
    for key, value in _ATTRIBUTE.findall(reading.line) if own_words else ():
        named = [atom for atom in atoms(key) if atom not in words.GRAMMAR]
        is_named = named and all(shows_any(atom, reading.terms) for atom in named)
        if is_named and not (shows_any(value, sentence) or is_switch(f"{key}={value}")):
            return f"{not_shown(own_words)}: {key} is {value}"
    return None


def names_a_purpose(reading: Reading) -> bool:
    """A package's line is enough for "X for logging" and for "logging is done with X"."""
    clause, terms = reading.clause, reading.clause.terms
    cut = next((at for at, term in enumerate(terms) if term.word in ("for", "as")), 0)
    is_named = any(term.is_content and term in reading.on_line for term in terms[:cut])
    if is_named and all(term in terms[cut:] for term in reading.missing):
        return reading.declares_package or (reading.states_value and not reading.foreign)
    if reading.declares_package and _gives_a_role(reading):
        return True
    means = [at for at, term in enumerate(terms) if term.word in _BY_MEANS_OF]
    named = clause.subject if clause.has(*_SERVES) else terms[means[-1] :] if means else ()
    tool = [term for term in named if term.is_content and not term.is_role]
    return bool(tool) and all(t in reading.on_line and reading.imports(t) for t in tool)


def _gives_a_role(reading: Reading) -> bool:
    """As in "X is the ORM"."""
    subject = [term for term in reading.clause.subject if term.is_content]
    is_named = subject and all(term in reading.on_line for term in subject)
    is_definite = [term.word for term in reading.clause.predicate[:2]] in (
        ["is", "the"],
        ["is", "our"],
    )
    return bool(is_named) and is_definite and not reading.foreign


def _could_be_a_value(term: Term) -> bool:
    is_noun = words.is_filler(term.word) and not term.word.endswith("ed")
    return term.kind is Kind.LIGHT and is_noun and term.word != "default"


def _is_only_a_number(reading: Reading) -> bool:
    return all(term.quantity for term in reading.shown) and not reading.continues_on_line


def _unseen_subject(reading: Reading) -> list[Term]:
    subject = reading.clause.subject
    if any(term in reading.shown for term in subject):
        return []
    unseen = [term for term in subject if term.is_content]
    told = sum(term.is_content and not term.quantity for term in reading.stated)
    is_told = told > 1 or (
        told == 1
        and reading.pair is not None
        and not reading.unclaimed_key
        and any(term.quantity for term in reading.on_line)
    )
    if any(not term.is_role and _is_elsewhere(reading, term) for term in unseen):
        return unseen
    is_generic = all(term.is_role for term in unseen)
    is_excused = is_generic or (is_told and reading.states_value)
    return [] if is_excused and not _is_only_a_number(reading) else unseen


def _is_elsewhere(reading: Reading, term: Term) -> bool:
    """A word that the file uses for something else is not the author's own word for this line."""
    return any(wording(line).spells(term.word) for line, _ in reading.around.others)


def _unseen_beside_value(reading: Reading) -> list[Term]:
    """The value is right, so some of the words around it may be the author's own."""
    says_something = any(term in reading.shown for term in reading.clause.predicate)
    if not (says_something or states_switch(reading)) or _is_only_a_number(reading):
        return reading.missing
    unseen = [p for p in _unseen_phrases(reading) if not _is_presupposed(reading, p)]
    allowed = 2 if sum(term.is_content for term in reading.stated) > 2 else 1
    is_thin = len(reading.foreign) > len(reading.shown)
    return reading.missing if is_thin or len(unseen) > allowed else []


def _unseen_beside_topic(reading: Reading) -> list[Term]:
    """The clause does not give the line's value, so a word that is not there may be a wrong one."""
    clause = reading.clause
    says_something = any(term in reading.on_line for term in clause.predicate)
    known = [p for p in _unseen_phrases(reading) if says_something and _is_presupposed(reading, p)]
    is_strict = reading.pair is not None and not reading.declares_package
    doubtful = [t for t in reading.missing if not any(t in phrase for phrase in known[:1])]
    foreign = [term for term in doubtful if not term.is_role]
    content = [term for term in clause.terms if term.is_content]
    asserted = content[-1:] if clause.verb is None else clause.predicate
    wrong = [term for term in (doubtful if is_strict else foreign) if term in asserted]
    return wrong or (foreign if len(foreign) > 1 else [])


def _unseen_phrases(reading: Reading) -> list[list[Term]]:
    def joins(term: Term) -> bool:
        return not term.is_content and not words.is_filler(term.word)

    phrases = (list(run) for is_joint, run in groupby(reading.clause.terms, joins) if not is_joint)
    return [
        phrase
        for phrase in phrases
        if any(t in reading.foreign for t in phrase) and not any(t in reading.shown for t in phrase)
    ]


def _is_presupposed(reading: Reading, phrase: list[Term]) -> bool:
    """In "restarts the daemon", the daemon is taken as known, and not asserted."""
    return len(phrase) == 1 and reading.clause.before(phrase[0]) in _DEFINITE


def _is_used_as_a_name(terms: Sequence[Term], term: Term) -> bool:
    """A singular noun with no article, as in "cached in redis", is a name without its capital."""
    at = terms.index(term)
    is_alone = at + 1 == len(terms) or terms[at + 1].kind is Kind.GRAMMAR
    is_means = at > 0 and terms[at - 1].word in _BY_MEANS_OF | {"in", "on"}
    return is_means and is_alone and not _COMMON_NOUN.search(term.word)
