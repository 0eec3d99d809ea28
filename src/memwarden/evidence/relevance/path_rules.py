"""What a file's presence, or a pattern's absence, can show."""

import re

from memwarden.evidence.files import kinds
from memwarden.evidence.files.search import literal_words
from memwarden.evidence.findings import Absence, Presence
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.claims import Clause, Kind, Term
from memwarden.evidence.relevance.line_rules import not_shown
from memwarden.evidence.relevance.reading import shows
from memwarden.evidence.relevance.wording import atoms, wording

_PLACES = words.word_set("in at under inside there from")
_BEING = re.compile(
    r"exists?|present|has|have|is|are|contains?|includes?|ships?|added|created|comes"
)
_CONTAINERS = words.word_set("repo repository project codebase we there app service")
_FILE_WORDS = words.word_set("present added created checked committed dedicated separate logic")


def presence_objection(clause: Clause, presence: Presence) -> str | None:
    """A path shows that it is there, and nothing about what is in it."""
    place = kinds.describe(presence.path)
    named = [term for term in clause.terms if term.is_content or shows(place, term)]
    shown = [term for term in named if shows(place, term) or _is_path_of(term, presence.path)]
    missing = [term for term in named if term not in shown and term.word not in _FILE_WORDS]
    is_located = clause.has(*_PLACES) or clause.has("is", "are")
    unexplained = [t for t in missing if t.is_exact or not (is_located and words.is_role(t.word))]
    acts = [
        t
        for t in clause.predicate
        if t not in shown
        and t.kind is Kind.LIGHT
        and (
            words.is_outcome(t.word)
            or t.word in ("applied", "run", "enabled", "used", "enforced", "required")
        )
    ]
    if unexplained or acts or not shown:
        return f"a path shows only that it exists: {not_shown(unexplained or acts or clause.terms)}"
    if clause.is_denial or clause.has("only", "every", "each", "all"):
        return "a path shows only that it exists"
    says_it_exists = clause.has(*_PLACES) or any(_BEING.fullmatch(t.word) for t in clause.terms)
    is_owned = any(term.word in _CONTAINERS for term in clause.subject) or clause.verb is None
    is_about_content = (
        missing
        and not clause.has(*_PLACES)
        and clause.terms[-1] in missing
        and clause.terms[-1].word.endswith("ed")
    )
    return (
        None
        if (says_it_exists or is_owned) and not is_about_content
        else "a path shows only that it exists"
    )


def _is_path_of(term: Term, path: str) -> bool:
    return term.kind is Kind.LITERAL and wording(path).quotes(term.text)


def absence_objection(clause: Clause, absence: Absence, *, widen: bool) -> str | None:
    """The pattern is the thing denied, and the search is as wide as the claim."""
    if not clause.is_denial and not clause.has(
        "removed", "gone", "free", "absent", "dropped", "lacks"
    ):
        return "a search that finds nothing shows only that something is absent"
    sought = literal_words(absence.pattern)
    scope = _scope(absence)
    terms = [term for term in clause.terms if term.kind is not Kind.GRAMMAR]
    denied = [
        t
        for t in terms
        if _is_sought(t, absence.pattern, sought) and not _is_path_of(t, absence.glob)
    ]
    placed = [term for term in terms if term not in denied and shows(scope, term)]
    missing = [t for t in terms if t.is_content and t not in (*denied, *placed)]
    foreign = [term for term in missing if not words.is_role(term.word)]
    wrong = [t for t in terms if words.is_judgement(t.word) or (t in missing and t.is_exact)]
    if wrong or not denied or len(foreign) > len(denied) + len(placed):
        return f"the search for `{absence.pattern}` does not cover " + ", ".join(
            f'"{t.text}"' for t in wrong or missing or terms
        )
    if not widen:
        return None
    pattern = _widest_pattern(absence.pattern, clause, denied)
    if found := absence.find_inside(pattern):
        return f"the pattern is narrower than the claim, and misses {found}"
    if _names_scope(absence, placed, clause):
        return None
    if all(map(kinds.is_prose, absence.paths)):
        return f"{absence.glob} is prose, and the claim is not about it"
    found = absence.find_elsewhere(pattern)
    return f"the claim is wider than {absence.glob}, and misses {found}" if found else None


def _scope(absence: Absence) -> str:
    """The words that describe most of the searched files."""
    described = [set(kinds.describe(path).split()[1:]) for path in absence.paths[:200]]
    shared = [
        w for w in set().union(*described) if sum(w in d for d in described) * 2 > len(described)
    ]
    return " ".join([absence.glob, *sorted(shared)])


def _is_sought(term: Term, pattern: str, sought: str) -> bool:
    if term.kind is Kind.LIGHT:
        return wording(sought).spells(term.word)
    return shows(sought, term) or shows(re.sub(r"\[(\w)\w\]", r"\1", pattern), term)


def _widest_pattern(pattern: str, clause: Clause, denied: list[Term]) -> str:
    """The pattern, or the claim's own words where the pattern asks for more than they do."""
    said = wording(str(clause))
    options = (atoms(option) for option in literal_words(pattern).split("|"))
    if any(option and all(said.says(atom) for atom in option) for option in options):
        return pattern
    own = [atom for term in denied for atom in atoms(term.text) if wording(pattern).spells(atom)]
    names = [term for term in denied if term.is_exact or term is clause.terms[-1]]
    return r"\b" + r"[\W_]*".join(map(re.escape, own)) + r"\b" if own and names else pattern


def _names_scope(absence: Absence, placed: list[Term], clause: Clause) -> bool:
    is_about_packages = any(shows("dependency", term) for term in clause.terms)
    if is_about_packages and all(map(kinds.is_manifest, absence.paths)):
        return True
    return any(
        term.is_content and shows(absence.glob, term) and term.word not in ("app",)
        for term in placed
    ) or (clause.has("ci") and any(t.word == "ci" for t in placed))
