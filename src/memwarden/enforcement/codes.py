"""Every outcome, and every reason for one that is not ALLOW."""

from enum import StrEnum


class Outcome(StrEnum):
    ALLOW = "ALLOW"
    BLOCK = "BLOCK"
    VIOLATION = "VIOLATION"


_HAND_OVER = "Set the task to `review` with a note (task_update), so that the person can decide."
_ACKNOWLEDGE = "Tell the person to run `memwarden audit verify`, then `memwarden review`."


class Code(StrEnum):
    """A code carries its general remedy, so that no refusal can be made without one."""

    remedy: str

    def __new__(cls, value: str, remedy: str = "") -> "Code":
        code = str.__new__(cls, value)
        code._value_ = value
        code.remedy = remedy
        return code

    # The call cannot be carried out as it was made.
    UNKNOWN_TOOL = "UNKNOWN_TOOL", "Call one of the listed tools."
    INVALID_ARGUMENTS = "INVALID_ARGUMENTS", "Correct the arguments and call again."
    LIMIT_EXCEEDED = "LIMIT_EXCEEDED", "Send less, or split it over several calls."
    NOT_FOUND = "NOT_FOUND", "Use an id from memory_query, task_list or `memwarden review`."
    WRONG_STATE = "WRONG_STATE", "Read its current state with memory_explain or task_list first."
    FILE_UNREADABLE = "FILE_UNREADABLE", "Ask the person to repair the file, then call again."
    POLICY_INVALID = "POLICY_INVALID", "Correct memwarden.toml, then run `memwarden trust`."
    STORE_UNAVAILABLE = "STORE_UNAVAILABLE", "Tell the person to run `memwarden doctor`."
    INTERNAL_ERROR = "INTERNAL_ERROR", "Call again; if it repeats, run `memwarden doctor`."
    CANCELLED = "CANCELLED", "Make the call again if you still want it."

    # Authority.
    OPERATOR_ONLY = "OPERATOR_ONLY", "Ask the person to do this in their own terminal."
    MODE_UNDECLARED = "MODE_UNDECLARED", "Call memory_set_mode first."
    MODE_TOO_LOW = "MODE_TOO_LOW", "Call memory_set_mode with a higher mode."
    MODE_ABOVE_CEILING = "MODE_ABOVE_CEILING", "Stay within the ceiling, or tell the person."
    QUERY_REQUIRED = "QUERY_REQUIRED", "Call memory_query first, to see what is already known."

    # Evidence.
    EVIDENCE_REQUIRED = "EVIDENCE_REQUIRED", "Add evidence, or write it with type `claim`."
    EVIDENCE_FAILED = "EVIDENCE_FAILED", "Give evidence that holds, or write it as a `claim`."
    EVIDENCE_IRRELEVANT = (
        "EVIDENCE_IRRELEVANT",
        "Say only what the evidence shows, add evidence for the rest, or write it as a `claim`.",
    )
    EVIDENCE_INADMISSIBLE = (
        "EVIDENCE_INADMISSIBLE",
        "Point at code or configuration that git does not ignore, or write it as a `claim`.",
    )
    HEDGED = "HEDGED", "Check it and state it plainly, or write it with type `claim`."
    PATH_OUTSIDE_PROJECT = "PATH_OUTSIDE_PROJECT", "Use a path inside the project."
    COMMAND_NOT_ALLOWED = (
        "COMMAND_NOT_ALLOWED",
        "Use an allowed command, or ask the person to allow this one in `memwarden review`.",
    )
    CHECK_RUNNING = "CHECK_RUNNING", "Change no file, and make the same call again."
    TREE_CHANGED = "TREE_CHANGED", "Let the files settle, then call again."
    SECRET_DETECTED = "SECRET_DETECTED", "Leave the secret out: say where it is kept instead."

    # Memory.
    OUTRANKED = "OUTRANKED", "Write a fact with passing evidence, or ask the person to change it."
    NEEDS_REVIEW = "NEEDS_REVIEW", "Ask the person to decide in `memwarden review`."

    # Tasks.
    TASK_NOT_APPROVED = "TASK_NOT_APPROVED", "Ask the person to approve it in `memwarden review`."
    TASK_LOCKED = "TASK_LOCKED", _HAND_OVER
    SUBTASKS_OPEN = "SUBTASKS_OPEN", "Complete its subtasks first."
    NO_CHECK = "NO_CHECK", _HAND_OVER
    CHECK_FAILED = "CHECK_FAILED", "Fix the cause and call again, or set the task to `blocked`."
    CHECK_CHANGED = "CHECK_CHANGED", f"Undo the change, or: {_HAND_OVER}"
    NEVER_FAILED = "NEVER_FAILED", _HAND_OVER

    # Hooks.
    PROTECTED_FILE = "PROTECTED_FILE", "Use memwarden's tools, or ask the person to edit it."
    NO_TASK_AUTHORITY = (
        "NO_TASK_AUTHORITY",
        "Propose a task with task_add, and ask the person to approve it.",
    )
    TASK_LEFT_STARTED = (
        "TASK_LEFT_STARTED",
        "Complete the task, or set it to `blocked` or `review` with a note.",
    )

    # Violations: changes that went round the gate.
    ROW_EDITED = "ROW_EDITED", _ACKNOWLEDGE
    ROW_INSERTED = "ROW_INSERTED", _ACKNOWLEDGE
    ROW_DELETED = "ROW_DELETED", _ACKNOWLEDGE
    LEDGER_BROKEN = "LEDGER_BROKEN", _ACKNOWLEDGE
    STORE_ROLLED_BACK = "STORE_ROLLED_BACK", _ACKNOWLEDGE
    PROTECTED_FILE_CHANGED = "PROTECTED_FILE_CHANGED", "Undo the change and tell the person."
    TICK_FORGED = "TICK_FORGED", "Call task_complete, so that the server runs the check."
