"""Rules against a right value that belongs to something else."""

import re
from itertools import pairwise

from memwarden.evidence.files.statements import name_of
from memwarden.evidence.findings import Rival
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.coverage import names_a_purpose
from memwarden.evidence.relevance.polarity import is_switch
from memwarden.evidence.relevance.quantities import Unit, is_same, quantities_in, units_of
from memwarden.evidence.relevance.reading import Reading, shows, shows_any
from memwarden.evidence.relevance.terms import Term, quoted
from memwarden.evidence.relevance.wording import atoms, wording
from memwarden.text.words import stem

_MEMBER = re.compile(r"(?:^|[.:])([A-Z]+(?:_[A-Z]+)+)\b")
_KEYWORDS = words.GRAMMAR | words.word_set("""
    def fn func function class public private static final const let var val resource create table
    location end do export async void item true false self this new
""")


def same_subject(reading: Reading) -> str | None:
    """The clause does not name a neighbour of the line, or of a key that encloses it."""
    has_number = any(term.quantity for term in reading.terms)
    if reading.declares_package and names_a_purpose(reading) and not has_number:
        return None
    for rival in reading.around.rivals:
        if (named := _naming(reading, rival)) and not _names_own_in_full(reading, rival):
            return f"{quoted(named)} is another entry of that file, not this one"
    return None


def _naming(reading: Reading, rival: Rival) -> list[Term]:
    """The terms that point at the rival and not at this line."""
    own = wording(f"{reading.block}\n{reading.sighting.path}")
    name = [atom for atom in _telling(rival.name) if not own.spells(atom)]
    # A topic from the clause before gives way when this clause names the block itself.
    topic = () if shows_any(rival.instead_of, reading.terms) else reading.clause.topic
    terms = [*reading.terms, *(term for term in topic if term.is_content)]
    strays = [term for term in terms if any(_strays_to(reading, term, a, name) for a in name)]
    said = [atom for atom in name if shows_any(atom, terms)]
    is_subject = any(term.is_content and term in reading.clause.subject for term in strays)
    is_half_named = len(said) * 2 >= len(name) and any(term.is_content for term in strays)
    is_clear = is_half_named or said == name or (is_subject and _is_parallel(rival))
    return strays if is_clear else []


def _strays_to(reading: Reading, term: Term, atom: str, name: list[str]) -> bool:
    if term.quantity:
        return False
    is_spelled = wording(term.text).spells(atom)
    subject = reading.clause.subject
    # "Station names" is about `name`, unless the clause names this line, as "bucket name" does.
    is_line_named = shows_any(name_of(reading.line), reading.on_line) or any(
        t.is_exact for t in reading.on_line
    )
    is_telling = term.is_content or term in (subject[:-1] if is_line_named else subject)
    if is_spelled and name == [atom] and is_telling:
        return True  # the rival's whole name, where this line has at best a synonym
    if reading.states(term):
        return False
    return (
        shows(atom, term) or is_spelled
        if term.is_content
        else is_spelled and not words.is_filler(term.word)
    )


def _is_parallel(rival: Rival) -> bool:
    """Two of a kind start alike, as `lane :beta` and `lane :release` do, or share a word."""
    starts = [re.match(r"\W*", name) for name in (rival.text, rival.own_text)]
    is_listed = len({start[0] for start in starts if start}) == 1 and not rival.text[0].isalnum()
    return is_listed or not set(atoms(rival.text)[:2]).isdisjoint(atoms(rival.own_text)[:2])


def _names_own_in_full(reading: Reading, rival: Rival) -> bool:
    own = [atom for atom in _telling(rival.instead_of) if not wording(rival.name).spells(atom)]
    said = wording(str(reading.clause))
    return bool(own) and all(
        said.spells(atom) or shows_any(atom, reading.clause.subject[:1]) for atom in own
    )


def _telling(name: str) -> list[str]:
    return [
        atom for atom in atoms(name) if atom.isalpha() and len(atom) > 1 and atom not in _KEYWORDS
    ]


def same_kind(reading: Reading) -> str | None:
    """Refresh tokens are not `access_token`, and production is not staging.yml."""
    place, said = wording(f"{reading.block}\n{reading.sighting.path}"), wording(str(reading.clause))
    for term in (term for term in reading.terms if not place.spells(term.word)):
        others = [w for w in words.alternatives(term.word) if place.spells(w) and not said.says(w)]
        if not reading.states(term) and (
            other := next(iter(others), None) or _displaced(reading, term)
        ):
            return f'it is about "{other}", not "{term.text}"'
    return None


def _displaced(reading: Reading, term: Term) -> str | None:
    """The word that the line's key has where the clause's subject has `term`."""
    subject = reading.clause.subject
    if term not in reading.foreign or term not in subject[:-1] or reading.pair is None:
        return None
    noun, key = subject[subject.index(term) + 1], atoms(reading.pair[0])
    before = (first for first, second in pairwise(key) if stem(second) == stem(noun.word))
    return next((atom for atom in before if atom in reading.unclaimed_key), None)


def same_count(reading: Reading) -> str | None:
    """`max_chars = 80` does not count words."""
    counted = atoms(reading.pair[0])[-1:] if reading.pair else []
    if not (counted and counted[0].endswith("s") and counted[0] in reading.unclaimed_key):
        return None
    for number, noun in pairwise(reading.clause.terms):
        if number.quantity and number in reading.on_line and noun in reading.foreign:
            return f'it counts "{counted[0]}", not "{noun.text}"'
    return None


def same_rate(reading: Reading) -> str | None:
    """`requests_per_minute` is not a number per second."""
    claimed, seen = _periods(str(reading.clause)), _periods(reading.line)
    if claimed and seen and claimed.keys().isdisjoint(seen):
        return (
            f"it is a rate per {next(iter(seen.values()))}, not per {next(iter(claimed.values()))}"
        )
    return None


def _periods(text: str) -> dict[Unit, str]:
    named = (unit for per, unit in pairwise(atoms(text.replace("/", " per "))) if per == "per")
    return {units[0]: unit for unit in named if (units := units_of(unit))}


def whole_constant(reading: Reading) -> str | None:
    """Half of a constant's name is another constant: "half up" is not `HALF_EVEN`."""
    said = wording(" ".join(t.text for t in (*reading.clause.terms, *reading.clause.context)))
    value = reading.pair[1] if reading.pair else reading.line
    for constant in _MEMBER.findall(value):
        for first, second in pairwise(atoms(constant)):
            after = (b for a, b in pairwise(reading.clause.terms) if a.word == first)
            other = next((t for t in after if not shows(reading.block, t)), None)
            is_last = other is not None and other is reading.clause.terms[-1]
            if is_last and not said.says(second):
                return f"it has {constant}"
    return None


def best_line(reading: Reading) -> str | None:
    """No other line of the file fits the clause's words better while giving another value."""
    numbers = [term for term in reading.on_line if term.quantity]
    if not numbers and not is_switch(reading.line):
        return None
    topic = [term for term in reading.terms if not term.quantity and _is_noun(reading, term)]
    here = {term for term in topic if shows(reading.block, term)}
    strays = [stem(term.word)[:5] for term in topic if term not in here]
    for line, enclosing in reading.around.others if strays else ():
        text = f"{line}\n{enclosing}"
        if not any(stray in text.lower() for stray in strays):
            continue
        there = {term for term in topic if wording(text).spells(term.word)}
        is_alike = (
            quantities_in(line) and not shows_any(line, numbers) if numbers else is_switch(line)
        )
        is_unplaced = any(not reading.states(term) for term in there)
        if is_alike and there > here and is_unplaced and shows_any(name_of(line), there):
            return f"another line fits {quoted(t for t in topic if t in there)} better"
    return None


def _is_noun(reading: Reading, term: Term) -> bool:
    return term.is_content or term in reading.clause.subject


def own_number(reading: Reading) -> str | None:
    """In `--port 8080 --workers 4`, a number goes with the name before it."""
    claimed = [term.quantity for term in reading.on_line if term.quantity]
    if len(claimed) != 1:
        return None
    named = [term for term in reading.on_line if term.is_content and not term.quantity]
    labels: dict[bool, list[str]] = {True: [], False: []}
    for number in quantities_in(reading.line.split("\n")[0]):
        labels[is_same(claimed[0], number)] += re.findall(r"[^\W\d][\w-]{2,}", number.label)[-1:]
    own, other = (shows_any(" ".join(labels[side]), named) for side in (True, False))
    is_swapped = labels[True] and other and not own
    return f"{claimed[0].digits} is the value of something else there" if is_swapped else None
