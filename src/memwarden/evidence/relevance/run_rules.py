"""A command shows only that this command passed."""

import re
from pathlib import PurePosixPath

from memwarden.evidence.findings import Run
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.clauses import Clause
from memwarden.evidence.relevance.reading import pieces, shows
from memwarden.evidence.relevance.terms import Kind, Term, not_shown
from memwarden.evidence.relevance.wording import atoms, wording

_FAULT = re.compile(rf"{words.FAULTS}|fail(?:s|ed|ing)?|red")
_ABOUT_THE_RUN = re.compile(
    r"exit(?:s|ed)?|reports?|status|zero|0|full|suites?|checks?|cases?|existing|locally|branch"
)
_RESULT = re.compile(r"builds|compiles|formatted|checks|lints|validates|valid|exit(?:s|ed)")
_MORE_THAN_A_RUN = words.word_set("work works working implemented done fixed")
_WHOLE = words.word_set("test tests spec specs src lib")
_ONLY = "a command shows only that it passed"


def run_objection(clause: Clause, run: Run) -> str | None:
    terms = [term for term in clause.terms if term.kind is not Kind.GRAMMAR]
    shown = [term for term in terms if _is_shown(term, run)]
    if missing := [term for term in terms if term not in shown and _needs_showing(term)]:
        return f"{_ONLY}: {not_shown(missing)}"
    has_fault = any(_FAULT.fullmatch(term.word) for term in terms if not term.is_exact)
    has_none = has_fault and any(term.word in ("0", "zero") for term in terms)
    if has_fault != (clause.is_denial or has_none) or clause.has("always", "never"):
        return f"{_ONLY} this time, and the claim says something else"
    is_result = any(words.is_outcome(t.word) or _RESULT.fullmatch(t.word) for t in terms)
    is_named = bool(shown or clause.topic) or clause.has("check", "checks")
    if not (is_named and (is_result or has_fault)):
        return f"{_ONLY}: name what ran, and say that it passes"
    return _narrower_than_claim(clause, run)


def _is_shown(term: Term, run: Run) -> bool:
    """What only the report can tell is taken on trust until the command has run."""
    if term.quantity:
        return run.tests_passed is None or term.quantity.digits == str(run.tests_passed)
    if term.word in ("test", "tests", "suite"):
        return run.tests_passed != 0
    command = " ".join([run.name, *run.argv, run.cwd])
    is_unit = term.word == "unit" and run.tests_passed != 0 and not _selectors(run)
    return is_unit or all(shows(command, piece) for piece in pieces(term))


def _needs_showing(term: Term) -> bool:
    is_about_the_run = _FAULT.fullmatch(term.word) or _ABOUT_THE_RUN.fullmatch(term.word)
    is_claim = term.is_content and not (is_about_the_run or words.is_outcome(term.word))
    return is_claim or term.word in _MORE_THAN_A_RUN


def _narrower_than_claim(clause: Clause, run: Run) -> str | None:
    """A run of one test is no evidence for all of them."""
    said = wording(" ".join(term.text for term in (*clause.topic, *clause.terms)))
    is_named = said.quotes(run.name) and run.name not in _WHOLE
    if is_named or (run.is_default and not clause.has(*words.QUANTIFIERS, "full")):
        return None
    selectors = _selectors(run)
    named = [s for s in selectors if all(map(said.says, _telling(s)))]
    if selectors and not named:
        return f"the command covers only `{selectors[0]}`, which the claim must name"
    if run.is_filtered or (run.is_partial and not selectors):
        return f"the command runs only some tests, so the claim must name `{run.name}`"
    return None


def _selectors(run: Run) -> list[str]:
    return [target for target in run.targets or (run.cwd,) if _telling(target)]


def _telling(selector: str) -> list[str]:
    """The words that tell this part from the rest: `auth` in tests/test_auth.py."""
    last = PurePosixPath(selector.removesuffix("...")).name.rpartition("::")[2]
    last = (
        re.sub(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|cs)$", "", last).rpartition(".")[2] or last
    )
    fallback = PurePosixPath(selector).name.partition(".")[0] if last in _WHOLE else last
    return [atom for atom in atoms(fallback) if atom not in _WHOLE]
