"""A search that finds nothing must look for the thing denied, as widely as the claim denies it."""

import re
from collections import Counter

from memwarden.evidence.files import kinds
from memwarden.evidence.files.search import literal_words
from memwarden.evidence.findings import Absence
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.clauses import Clause
from memwarden.evidence.relevance.reading import shows, shows_any
from memwarden.evidence.relevance.terms import Kind, Term, quoted
from memwarden.evidence.relevance.wording import atoms, wording

_GONE = words.word_set("removed gone free absent dropped lacks avoids left leftover remaining")
_DESCRIBED_FILES = 200


def absence_objection(clause: Clause, absence: Absence, *, widen: bool) -> str | None:
    if not (clause.is_denial or clause.has(*_GONE)):
        return "a search that finds nothing shows only that something is absent"
    terms = [t for t in clause.terms if t.kind is not Kind.GRAMMAR and t.word not in _GONE]
    denied = [term for term in terms if _is_sought(term, absence)]
    scope = _scope(absence)
    placed = [term for term in terms if term not in denied and shows(scope, term)]
    missing = [term for term in terms if term.is_content and term not in (*denied, *placed)]
    wrong = [t for t in terms if words.is_judgement(t.word) or (t in missing and t.is_exact)]
    is_thin = sum(not term.is_role for term in missing) > len(denied) + len(placed)
    if wrong or is_thin or not denied:
        return f"the search does not cover {quoted(wrong or missing or terms)}"
    return _narrower_than_claim(clause, absence, denied, placed) if widen else None


def _narrower_than_claim(
    clause: Clause, absence: Absence, denied: list[Term], placed: list[Term]
) -> str | None:
    pattern = _widest_pattern(absence.pattern, clause, denied)
    if found := absence.find_inside(pattern):
        return f"the pattern is narrower than the claim, and misses {found}"
    if _names_scope(clause, absence, placed):
        return None
    if all(map(kinds.is_prose, absence.paths)):
        return f"{absence.glob} is prose, and the claim is not about it"
    found = absence.find_elsewhere(pattern)
    return f"the claim is wider than {absence.glob}, and misses {found}" if found else None


def _is_sought(term: Term, absence: Absence) -> bool:
    sought = literal_words(re.sub(r"\[(\w)\w\]", r"\1", absence.pattern))  # [Rr]edis
    if term.kind is Kind.LIGHT:
        return wording(sought).spells(term.word)
    is_the_path = term.kind is Kind.LITERAL and wording(absence.glob).quotes(term.text)
    return shows(sought, term) and not is_the_path


def _scope(absence: Absence) -> str:
    """The glob, and the words that describe most of the files in it."""
    paths = absence.paths[:_DESCRIBED_FILES]
    counts = Counter(word for path in paths for word in set(kinds.describe(path).split()))
    return " ".join([absence.glob, *sorted(w for w, n in counts.items() if n * 2 > len(paths))])


def _widest_pattern(pattern: str, clause: Clause, denied: list[Term]) -> str:
    """The pattern, or the claim's own words where the pattern asks for more than they do."""
    said = wording(str(clause))
    options = (atoms(option) for option in literal_words(pattern).split("|"))
    if any(option and all(map(said.says, option)) for option in options):
        return pattern
    own = [atom for term in denied for atom in atoms(term.text) if wording(pattern).spells(atom)]
    return r"\b" + r"[\W_]*".join(map(re.escape, own)) + r"\b" if own else pattern


def _names_scope(clause: Clause, absence: Absence, placed: list[Term]) -> bool:
    if all(map(kinds.is_manifest, absence.paths)) and shows_any("dependency", clause.terms):
        return True
    # Naming the folder does not name one file in it.
    name = absence.glob.rpartition("/")[2] if absence.paths == (absence.glob,) else absence.glob
    content = [term for term in placed if term.is_content]
    return shows_any(name, content) or any(t.word == "ci" or name in t.text for t in content)
