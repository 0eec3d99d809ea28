"""Whether a check that passed is a reason to believe its task done, and on what basis."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from memwarden.enforcement.codes import Code
from memwarden.enforcement.gate import Refusal


class Basis(StrEnum):
    NAMED_CHECK = "named_check"
    RED_TO_GREEN = "red_to_green"
    NO_REGRESSION = "no_regression"
    OPERATOR = "operator"


SHOW_IT = (
    "Add a test that fails without your change and passes with it, and call task_complete again. "
    "Or set the task to `review` with a note, so that the person can decide."
)
_ANSWER_THE_FLAGS = (
    "If a flag is right, mend what it names and call task_complete again. If not, tell the "
    "person, who can finish the task in `memwarden review`."
)


@dataclass(frozen=True)
class Shown:
    """What the server saw of a check that passes, on the accepted tests too."""

    command: str
    weakness: str | None
    """Why a pass alone is not enough. None for a person's check on a person's tests."""
    changed: bool
    """The tree is not the base, or need not differ from it."""
    no_red: str | None
    """Why no test counts as having failed on the base. None if one does."""
    flags: tuple[str, ...] = ()
    lost: str = ""
    """The accepted tests that ran on the base, and that the new code skips or drops."""


@dataclass(frozen=True)
class Rules:
    unproven_is_done: bool = False
    flags_wait: bool = False
    waived: Collection[Code] = ()


def decide_completion(shown: Shown, rules: Rules) -> Basis | Refusal:
    if shown.lost and Code.CHECK_CHANGED not in rules.waived:
        reason = (
            f"`{shown.command}` passes, but the changed code skips or drops accepted tests that "
            f"ran before: {shown.lost}."
        )
        remedy = "Let them run. If they have to go, set the task to `review` with a note."
        return Refusal(Code.CHECK_CHANGED, reason, remedy)
    if shown.weakness is None:
        basis = Basis.NAMED_CHECK
    elif shown.changed and shown.no_red is None:
        basis = Basis.RED_TO_GREEN
    elif (shown.changed and rules.unproven_is_done) or Code.NEVER_FAILED in rules.waived:
        basis = Basis.NO_REGRESSION
    else:
        lacking = shown.no_red if shown.changed else "nothing has changed for this task"
        reason = f"`{shown.command}` passes, but {shown.weakness}, and {lacking}."
        return Refusal(Code.NEVER_FAILED, reason, SHOW_IT)
    if shown.flags and rules.flags_wait and Code.NEEDS_REVIEW not in rules.waived:
        reason = f"`{shown.command}` passes, but the change is flagged, and waits for the person:"
        return Refusal(Code.NEEDS_REVIEW, "\n".join([reason, *shown.flags]), _ANSWER_THE_FLAGS)
    return basis


def has_failure_of_its_own(failed: frozenset[str], others: Collection[frozenset[str]]) -> bool:
    """Several tasks may be completed on one change, but each uses up a test that failed before it.

    `others` holds the failed tests of the check of each task that was completed already.
    """
    sharing: list[frozenset[str]] = []
    tests = failed
    # The tasks that draw on these tests, or on those of one that does, need one each.
    while len(rivals := [theirs for theirs in others if theirs & tests]) > len(sharing):
        sharing, tests = rivals, tests.union(*rivals)
    taken = sum(theirs <= failed for theirs in sharing)
    return len(failed) > taken and len(tests) > len(sharing)
