"""The decision. A rule is named by the code that it refuses with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from memwarden.enforcement.codes import Code
from memwarden.enforcement.modes import Mode, Role


@dataclass(frozen=True)
class Refusal:
    code: Code
    reason: str
    remedy: str


class Blocked(Exception):
    """Ends a call with BLOCK. Raise it for what cannot be done; for a rule, use `Gate.refuse`."""

    def __init__(self, code: Code, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.refusal = Refusal(code, reason, remedy or code.remedy)


@dataclass(frozen=True)
class Needs:
    """What a tool asks of its caller. Any `mode` also asks for an earlier query."""

    mode: Mode | None = None
    operator: bool = False


@dataclass(frozen=True)
class Request:
    needs: Needs
    role: Role
    mode: Mode | None
    ceiling: Mode
    queried: bool


Objection = tuple[str, str]


def _operator_only(request: Request) -> Objection | None:
    return ("Only the operator, a person, may do this.", "") if request.needs.operator else None


def _needs_more_than_ceiling(request: Request) -> Objection | None:
    needed = request.needs.mode
    if needed is None or request.ceiling.covers(needed):
        return None
    return (
        f"This needs {needed} mode, and the ceiling is {request.ceiling}.",
        "Tell the person what you could not do: only they can raise the ceiling.",
    )


def _declare(request: Request) -> str:
    first = "" if request.queried else "Call memory_query. "
    return f"{first}Call memory_set_mode with mode {request.needs.mode}, then call again."


def _mode_undeclared(request: Request) -> Objection | None:
    if request.needs.mode is None or request.mode is not None:
        return None
    return f"This needs {request.needs.mode} mode, and none is declared.", _declare(request)


def _mode_too_low(request: Request) -> Objection | None:
    needed, mode = request.needs.mode, request.mode
    if needed is None or mode is None or mode.covers(needed):
        return None
    return f"This needs {needed} mode, and the session is in {mode}.", _declare(request)


def _query_required(request: Request) -> Objection | None:
    if request.needs.mode is None or request.queried:
        return None
    return "A change needs an earlier memory_query in this session.", ""


ADMISSION: Mapping[Code, Callable[[Request], Objection | None]] = {
    Code.OPERATOR_ONLY: _operator_only,
    Code.MODE_ABOVE_CEILING: _needs_more_than_ceiling,
    Code.MODE_UNDECLARED: _mode_undeclared,
    Code.MODE_TOO_LOW: _mode_too_low,
    Code.QUERY_REQUIRED: _query_required,
}


@dataclass(frozen=True)
class Gate:
    """Every rule is in force. Only the benchmark waives any, to show what each one prevents."""

    waived: frozenset[Code] = frozenset()

    def decide(self, request: Request) -> Refusal | None:
        """The first admission rule that objects. One that fails objects too."""
        if request.role is Role.OPERATOR:
            return None
        for code, rule in ADMISSION.items():
            try:
                objection = None if code in self.waived else rule(request)
            except Exception as error:
                reason = f"The rule {code} failed with {type(error).__name__}."
                return Refusal(Code.INTERNAL_ERROR, reason, Code.INTERNAL_ERROR.remedy)
            if objection is not None:
                return Refusal(code, objection[0], objection[1] or code.remedy)
        return None

    def admit(self, request: Request) -> None:
        if refusal := self.decide(request):
            raise Blocked(refusal.code, refusal.reason, refusal.remedy)

    def refuse(self, code: Code, reason: str, remedy: str = "") -> None:
        """Apply a rule to what was found. Returns only if the rule is waived."""
        if code not in self.waived:
            raise Blocked(code, reason, remedy)
