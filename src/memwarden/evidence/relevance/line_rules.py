"""The rules by which one statement shows one clause. Each returns what is wrong, or None."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, takewhile

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.claims import Kind, Term
from memwarden.evidence.relevance.polarity import same_bound, same_polarity, states_switch
from memwarden.evidence.relevance.quantities import is_same, quantities_in
from memwarden.evidence.relevance.reading import Reading, shows
from memwarden.evidence.relevance.wording import atoms, wording

_KEYWORDS = words.word_set("""
    def fn func function class public private static final const let var val resource create table
    location end do export async void item true false self this new
""")
_BY_MEANS_OF = words.word_set("with by via using through uses use")
_SERVES = ("handles", "provides", "powers", "manages", "does")


def not_shown(terms: Iterable[Term]) -> str:
    return "it does not show " + ", ".join(dict.fromkeys(f'"{term.text}"' for term in terms))


def exact_terms(reading: Reading) -> str | None:
    """Every number, name and literal is there, whole, with the right unit."""
    wrong = [t for t in reading.missing if t.is_exact or words.is_judgement(t.word)]
    return not_shown(wrong) if wrong else None


def same_subject(reading: Reading) -> str | None:
    """The clause does not name a neighbour of the line, or of a key that encloses it."""
    if (
        reading.declares_package
        and _names_a_purpose(reading)
        and not reading.around.varies
        and not any(t.quantity for t in reading.terms)
    ):
        return None
    own = wording(f"{reading.block}\n{reading.sighting.path}")
    for rival in reading.around.rivals:
        name = [a for a in atoms(rival.name) if _is_telling(a) and not own.spells(a)]
        # A topic from the clause before gives way when this clause names the block itself.
        names_block = any(shows(rival.instead_of, term) for term in reading.terms)
        topic = [] if names_block else [t for t in reading.clause.topic if t.is_content]
        strays = [t for t in (*reading.terms, *topic) if _may_stray(reading, t)]
        named = [
            a
            for a in name
            if any(_means(term, a) for term in strays) or _is_exactly(reading, a, name)
        ]
        said = [a for a in name if a in named or any(shows(a, term) for term in reading.terms)]
        if (
            named
            and len(said) * 2 >= len(name)
            and not _is_named_better(reading, rival.instead_of, rival.name)
        ):
            return f'"{" ".join(named)}" is another entry of that file, not this one'
    return None


def _is_exactly(reading: Reading, atom: str, name: list[str]) -> bool:
    """The clause spells out the rival's whole name, where this line has at best a synonym."""
    terms = (t for t in reading.terms if t.is_content or t in reading.clause.subject[:-1])
    return name == [atom] and any(wording(term.text).spells(atom) for term in terms)


def _is_named_better(reading: Reading, own: str, rival: str) -> bool:
    """Whether the clause names this entry in full, with a word that the rival lacks."""
    telling = [a for a in atoms(own) if _is_telling(a) and not wording(rival).spells(a)]
    said = wording(str(reading.clause))
    return bool(telling) and all(said.spells(atom) for atom in telling)


def _is_telling(atom: str) -> bool:
    return atom.isalpha() and len(atom) > 1 and atom not in _KEYWORDS | words.GRAMMAR


def _may_stray(reading: Reading, term: Term) -> bool:
    is_telling = term.is_content or not words.is_filler(term.word)
    return is_telling and term.kind is not Kind.NUMBER and not reading.states(term)


def _means(term: Term, atom: str) -> bool:
    return wording(term.text).spells(atom) or (term.is_content and shows(atom, term))


def own_number(reading: Reading) -> str | None:
    """In `--port 8080 --workers 4`, a number goes with the words before it."""
    numbers = quantities_in(reading.line.split("\n")[0])
    claimed = [term for term in reading.on_line if term.quantity]
    named = [t for t in reading.on_line if t.is_content and not t.quantity]
    if len(claimed) != 1 or not (quantity := claimed[0].quantity):
        return None
    labels = [(is_same(quantity, n), " ".join(atoms(n.label)[-2:])) for n in numbers]
    fitting = {is_it for is_it, label in labels if any(shows(label, term) for term in named)}
    is_swapped = fitting == {False} and any(is_it and len(label) > 2 for is_it, label in labels)
    return f"{claimed[0].text} is the value of something else there" if is_swapped else None


def same_value(reading: Reading) -> str | None:
    """Where the line has one value, the clause does not put another."""
    clause = reading.clause
    if _names_a_purpose(reading):
        return None
    wrong = [term for term in reading.missing if _is_used_as_a_name(clause.terms, term)]
    is_pinned = any(t.is_exact and t in clause.predicate[1:] for t in reading.on_line)
    if reading.has_unclaimed_value and not (is_pinned or reading.declares_package):
        asserted = clause.predicate[1:] if clause.verb is not None else clause.terms[-2:]
        wrong += [t for t in asserted if t in reading.missing and not words.is_role(t.word)]
        if not reading.states_value and clause.verb is not None:
            direct = takewhile(lambda term: term.word not in ("in", "at", "under", "by"), asserted)
            wrong += [
                t
                for t in direct
                if t.kind is Kind.LIGHT and t not in reading.shown and not words.is_link(t.word)
            ]
    return not_shown(wrong) if wrong else None


def _is_used_as_a_name(terms: Sequence[Term], term: Term) -> bool:
    """A singular noun with no article, as in "cached in redis", is a name without its capital."""
    at = terms.index(term)
    is_alone = at + 1 == len(terms) or terms[at + 1].kind is Kind.GRAMMAR
    is_common = words.is_role(term.word) or re.search(r"(?:[^i]s|ing|ed|ion|ly)$", term.word)
    return (
        at > 0 and terms[at - 1].word in (*_BY_MEANS_OF, "in", "on") and is_alone and not is_common
    )


def one_place(reading: Reading) -> str | None:
    """One line cannot show "all", "always" or "the only"."""
    clause = reading.clause
    for at, term in enumerate(clause.terms):
        rest = clause.terms[at + 1 : at + 4]
        if term.kind is Kind.GRAMMAR and term.word in words.QUANTIFIERS | {"only"}:
            if not shows(reading.block, Term(term.text, Kind.WORD)) and _overreaches(
                reading, at, rest
            ):
                return f'one line cannot show "{term.text}"'
    return None


def _overreaches(reading: Reading, at: int, rest: Sequence[Term]) -> bool:
    terms = reading.clause.terms
    word, before = terms[at].word, terms[at - 1].word if at else ""
    if word == "only":
        value = reading.pair[1] if reading.pair else ""
        values = [v for v in re.split(r"[,\s]+", value) if re.search(r"\w", v)]
        unnamed = [v for v in values if not any(shows(v, term) for term in reading.terms)]
        is_partial = 0 < len(unnamed) < len(values) or reading.line.startswith("- ")
        return before != "read" and (before == "the" or is_partial or reading.around.varies)
    if word not in ("each", "every"):
        return before != "at"
    if rest and (rest[0].quantity or quantities_in(f"1 {rest[0].word}")[0].units):
        return False
    # "Each upload" is about what one setting governs; "each endpoint" is about other lines.
    counted = [*rest[:2], *terms[max(0, at - 1) : at]] if word == "each" else rest[:2]
    is_code = any(words.is_construct(term.word) for term in counted)
    return is_code or (word == "every" and at == 0) or reading.around.varies


def coverage(reading: Reading) -> str | None:
    """What the clause is about, and what it says of it, are both there."""
    clause, missing = reading.clause, reading.missing
    if not reading.on_line:
        return not_shown(missing or reading.terms or clause.terms)
    if not missing or _names_a_purpose(reading):
        return None
    subject = [term for term in clause.subject if term.is_content]
    if subject and not any(term in reading.shown for term in clause.subject):
        is_generic = all(words.is_role(term.word) for term in subject)
        is_told = (
            reading.states_value
            and sum(t.is_content and not t.quantity for t in reading.stated) > 1
        )
        if not (is_generic or is_told) or _is_only_a_number(reading):
            return not_shown(subject)
    is_anchored = reading.states_value or states_switch(reading)
    return _anchored_coverage(reading) if is_anchored else _topic_coverage(reading)


def _is_only_a_number(reading: Reading) -> bool:
    return all(term.quantity for term in reading.shown)


def _names_a_purpose(reading: Reading) -> bool:
    """ "X for logging" and "logging is done with X" need only the package X."""
    terms = reading.clause.terms
    cuts = [at for at, term in enumerate(terms) if term.word in ("for", "as")]
    if cuts and any(t in reading.on_line and t.is_content for t in terms[: cuts[0]]):
        purpose = terms[cuts[0] :]
        is_role = all(words.is_role(term.word) for term in reading.missing)
        if all(term in purpose for term in reading.missing):
            return reading.declares_package or (is_role and reading.states_value)
    by = [at for at, t in enumerate(terms) if t.word in _BY_MEANS_OF]
    named = (
        reading.clause.subject if reading.clause.has(*_SERVES) else terms[by[-1] :] if by else ()
    )
    tool = [term for term in named if term.is_content]
    return reading.declares_package and bool(tool) and all(t in reading.on_line for t in tool)


def _anchored_coverage(reading: Reading) -> str | None:
    """The value is right, so some of the words around it may be the author's own."""
    clause = reading.clause
    foreign = [term for term in reading.missing if not words.is_role(term.word)]
    if not any(term in reading.shown for term in clause.predicate) and not states_switch(reading):
        return not_shown(reading.missing)
    unseen = [
        phrase
        for phrase in _phrases(clause.terms)
        if any(t in foreign for t in phrase) and not any(t in reading.shown for t in phrase)
    ]
    is_thin = len(foreign) > len(reading.shown) or _is_only_a_number(reading)
    return not_shown(reading.missing) if is_thin or len(unseen) > 1 else None


def _topic_coverage(reading: Reading) -> str | None:
    """The clause does not give the line's value, so a word that is not there may be a wrong one."""
    clause = reading.clause
    last = [term for term in clause.terms if term.is_content][-1]
    asserted = [
        t
        for t in reading.missing
        if t is last or (clause.verb is not None and t in clause.predicate)
    ]
    if reading.pair is None or reading.declares_package:
        asserted = [term for term in asserted if not words.is_role(term.word)]
    foreign = [term for term in reading.missing if not words.is_role(term.word)]
    return not_shown(asserted or foreign) if asserted or len(foreign) > 1 else None


def _phrases(terms: Sequence[Term]) -> list[list[Term]]:
    runs = groupby(
        terms,
        lambda term: (
            term.kind is Kind.GRAMMAR
            or (term.kind is Kind.LIGHT and not words.is_filler(term.word))
        ),
    )
    return [list(run) for is_grammar, run in runs if not is_grammar]


RULES: Sequence[Callable[[Reading], str | None]] = (
    exact_terms,
    coverage,
    same_value,
    same_subject,
    own_number,
    same_polarity,
    same_bound,
    one_place,
)


def objection(reading: Reading) -> str | None:
    return next(filter(None, (rule(reading) for rule in RULES)), None)
