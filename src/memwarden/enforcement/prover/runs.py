"""Prove that a command passed."""

import re
import shlex
from pathlib import PurePosixPath

from memwarden.enforcement.prover.seen import Answer, Run, Verdict

_NOW = r"(?:(?:now|still|all) )?"
_PASSES = (
    rf"{_NOW}(?:pass(?:es|ed)?|succeed(?:s|ed)?|(?:is|are) {_NOW}(?:passing|green|clean)"
    r"|exit(?:s|ed)(?: with)?(?: code| status)? 0|reports no (?:errors|failures))"
)
_FAILS = r"fail(?:s|ed)?|(?:is|are) (?:failing|red)|do(?:es)?(?: not|n't) pass"
_AFTER = r"(?: now| again| locally)?(?:,? with (?:no|0|zero) failures)?"
_TESTS = (
    r"(?:all (?:of )?)?(?:the )?(?:(?P<count>\d+) )?(?:(?:full|whole|entire|existing|unit) )?"
    r"(?:tests|(?:test )?suite)|every test"
)
_USUAL_NAMES = {
    r"ruff check|eslint|flake8|pylint|clippy|golangci-lint|rubocop|lint": "lint(?:er|ing)?",
    r"mypy|pyright|tsc|typecheck": "type[ -]?check(?:er|ing|s)?",
}


def judge(sentence: str, run: Run) -> Verdict:
    if not run.is_accepted:
        return Verdict(Answer.UNPROVED, "The run was not held to the accepted tests.")
    for subject in _subjects(run):
        shape = rf"(?:{subject}) (?:{_PASSES}|(?P<fails>{_FAILS})){_AFTER}"
        if found := re.fullmatch(shape, sentence, re.IGNORECASE):
            count = found.groupdict().get("count")
            miscounts = count and run.tests_passed is not None and count != str(run.tests_passed)
            if found["fails"] or miscounts:
                return Verdict(Answer.CONTRADICTED, f"The server saw: {run.observed}")
            return Verdict(Answer.PROVED)
    builds = r"the (?:project|code) (?:builds|compiles)(?: without errors)?"
    if _is_plain(run) and "build" in run.argv and re.fullmatch(builds, sentence, re.IGNORECASE):
        return Verdict(Answer.PROVED)
    part = run.tests_passed != 0 and not run.is_whole
    reason = "runs only some of the tests" if part else "shows only that it passed"
    return Verdict(Answer.UNPROVED, f"The command {reason}.", f"`{run.name}` passes")


def _subjects(run: Run) -> list[str]:
    """The ways to name exactly what ran."""
    has_tests = run.tests_passed != 0
    lines = "|".join(re.escape(line) for line in (run.name, shlex.join(run.argv)))
    subjects = [_TESTS, r"(?:all )?(?P<count>\d+)"] if has_tests and run.is_whole else []
    subjects += ["(?:the )?tests"] * (has_tests and run.is_default)
    # A check may be named "tests" and run a few of them.
    tick = "`" if re.fullmatch(_TESTS, run.name) else "`?"
    subjects.append(rf"(?:the )?(?:command |check )?{tick}(?-i:{lines}){tick}(?: command| check)?")
    if has_tests and run.is_whole:
        subjects += [rf"`?{word}`?" for word in run.argv if word in ("pytest", "jest", "vitest")]
    if has_tests and len(run.targets) == 1 and not run.is_filtered:
        subjects += _names_of_target(run.targets[0])
    if not run.tests_passed and _is_plain(run):
        program = PurePosixPath(run.argv[0]).name
        names = [name for tool, name in _USUAL_NAMES.items() if _runs(run, tool)]
        names += ["build"] * ("build" in run.argv)
        names += [re.escape(program)] * (run.argv[1:] in ((), (".",), ("check",), ("check", ".")))
        subjects += [rf"(?:the )?`?{name}`?(?: check)?" for name in names]
    return subjects


def _names_of_target(target: str) -> list[str]:
    """tests/test_auth.py is also "the auth tests"."""
    file, _, test = target.partition("::")
    written = rf"`?(?-i:{re.escape(target)}|{re.escape(test or PurePosixPath(file).name)})`?"
    names = [rf"(?:the test )?{written}"]
    if not test:
        names.append(rf"(?:{_TESTS}) in {written}")
        stem = PurePosixPath(file.removesuffix("...")).name.partition(".")[0]
        if topic := re.sub(r"^tests?_|_tests?$", "", stem):
            names.append(rf"(?:all )?(?:the )?{re.escape(topic).replace('_', '[_ ]')} tests")
    return names


def _is_plain(run: Run) -> bool:
    """With no path or option that could make it check less."""
    options = [word for word in run.argv if word.startswith("-") and word != "-m"]
    return not options and set(run.targets) <= {".", "./..."}


def _runs(run: Run, tool: str) -> bool:
    return bool(re.search(rf"(?:^|[ /])(?:{tool})(?: \.| run)?$", " ".join(run.argv)))
