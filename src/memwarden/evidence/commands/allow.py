"""Turn a command line into something that may be run, or refuse it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.enforcement.failures import LimitExceeded
from memwarden.evidence.commands.runners import Runner, program, recognise
from memwarden.project.policy import SHELL_OPERATOR, Checks, NamedCheck
from memwarden.store.models import Record
from memwarden.text.canonical import short_hash
from memwarden.text.display import shorten
from memwarden.text.secrets import find_secret

MOST_PENDING = 20
_LONGEST_COMMAND = 4000
_PATH = re.compile(r"[\w./][\w./@+, \[\]-]*")
_HARMLESS_FLAG = re.compile(r"--|-[qvx]+|--(?:quiet|verbose)")
_RUNNER_FLAGS = {
    Runner.PYTEST: r"-r[a-zA-Z]+|--(?:exitfirst|no-header|tb=[a-z]+|maxfail=\d+|durations=\d+)",
    Runner.UNITTEST: r"-[bf]|--(?:buffer|failfast)",
    Runner.JEST: r"-i|--(?:ci|bail|runInBand|silent)",
    Runner.VITEST: r"--(?:run|silent)",
    Runner.GO: r"-(?:race|cover|failfast|count=1|run|run=[\w^$|/]+)",
    Runner.CARGO: r"--(?:workspace|all|all-targets|lib|locked|offline|exact|test)",
}


@dataclass(frozen=True)
class Command:
    line: str
    argv: tuple[str, ...]
    timeout: float
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    report: str | None = None


class CommandRequest(Record):
    """One exact command line that was refused. Its scope is the operator's answer."""

    kind: ClassVar[str] = "command_request"
    grants_authority: ClassVar[bool] = True
    scope: Literal["pending", "approved", "rejected"] = "pending"
    line: str
    asked_by: str


def resolve(call: Call, line: str) -> Command:
    """`line` is a command line, or a named check with or without further arguments."""
    if not call.commands_allowed:
        call.gate.refuse(
            Code.COMMAND_NOT_ALLOWED,
            "This server runs no commands.",
            "Use file evidence, or ask the person to set `commands = true` under [serve].",
        )
    checks, words = call.policy.checks, _split(line)
    named = _named(checks, words)
    command = _build(checks, line, words, named)
    _require_inside(call, command.cwd)
    objection = _objection(call.project.root / command.cwd, call.project.root, checks, words)
    if objection:
        _refuse_unless_approved(call, words, objection)
    return command


def objection_to(call: Call, line: str) -> str | None:
    """Why `resolve` would refuse this line. Nothing is refused, and nobody is asked."""
    if not call.commands_allowed:
        return "this server runs no commands"
    checks, root = call.policy.checks, call.project.root
    try:
        words = _split(line)
        cwd = _build(checks, line, words, _named(checks, words)).cwd
        _require_inside(call, cwd)
    except Blocked as blocked:
        reason = blocked.refusal.reason
        return reason[0].lower() + reason[1:].rstrip(".")
    objection = _objection(root / cwd, root, checks, words)
    return None if not objection or _is_approved(call, shlex.join(words)) else objection


def pending_requests(call: Call) -> list[CommandRequest]:
    """Less those that the policy has come to allow."""
    checks, root = call.policy.checks, call.project.root

    def is_refused(line: str) -> bool:
        words = shlex.split(line)
        named = _named(checks, words)
        return bool(_objection(root / (named.cwd if named else "."), root, checks, words))

    return [r for r in call.read.records(CommandRequest, "pending") if is_refused(r.line)]


def _split(line: str) -> list[str]:
    if len(line) > _LONGEST_COMMAND:
        raise LimitExceeded(f"A command is at most {_LONGEST_COMMAND} characters.")
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise Blocked(Code.COMMAND_NOT_ALLOWED, f"The command cannot be read: {error}.") from None
    if not words or "\0" in line:
        raise Blocked(Code.COMMAND_NOT_ALLOWED, "The command is empty or holds a NUL character.")
    return words


def _words(run: Sequence[str] | str) -> list[str]:
    return shlex.split(run) if isinstance(run, str) else list(run)


def _named(checks: Checks, words: list[str]) -> NamedCheck | None:
    """A check named `go` or `npm` must not capture the allowed `go test`."""
    if len(words) > 1 and _prefixes(checks.allow, words):
        return None
    return checks.named.get(words[0])


def _prefixes(lines: Sequence[str], words: list[str]) -> list[list[str]]:
    return [prefix for prefix in map(_words, lines) if prefix and words[: len(prefix)] == prefix]


def _build(checks: Checks, line: str, words: list[str], named: NamedCheck | None) -> Command:
    if named is None:
        return Command(line.strip(), tuple(words), checks.timeout)
    argv, timeout = (*_words(named.run), *words[1:]), named.timeout or checks.timeout
    return Command(line.strip(), argv, timeout, Path(named.cwd).as_posix(), named.env, named.report)


def _require_inside(call: Call, cwd: str) -> None:
    if not (call.project.root / cwd).resolve().is_relative_to(call.project.root):
        reason = f"The check's folder {cwd} is outside the project."
        raise Blocked(Code.PATH_OUTSIDE_PROJECT, reason, "Ask the person to correct its `cwd`.")


def _objection(cwd: Path, root: Path, checks: Checks, words: list[str]) -> str | None:
    if named := _named(checks, words):
        prefix, extra = _words(named.run), words[1:]
    elif prefixes := _prefixes([*checks.allow, *filter(None, [checks.default])], words):
        prefix = max(prefixes, key=len)
        extra = words[len(prefix) :]
    else:
        return "it starts with nothing on the allow list"
    invocation = recognise([*prefix, *extra]) if recognise(prefix) else None
    runner = invocation.runner if invocation else None
    for word in extra:
        # To make, a path is one more target to build.
        is_operand = program(prefix[0]) != "make" and _is_target(cwd, root, word, runner)
        if not is_operand and not _is_harmless_flag(word, runner, prefix):
            return f"`{shorten(word, 60)}` is not a project path, a test id or a harmless flag"
    return None


def _is_harmless_flag(word: str, runner: Runner | None, prefix: list[str]) -> bool:
    if runner is None and program(prefix[0]) in ("make", "npm", "pnpm", "yarn"):
        return word == "--"  # With -v these print their version, run nothing and exit 0.
    if word == "-v" and runner is Runner.VITEST:
        return False
    own = _RUNNER_FLAGS.get(runner) if runner else None
    return bool(_HARMLESS_FLAG.fullmatch(word) or (own and re.fullmatch(own, word)))


def _is_target(cwd: Path, root: Path, word: str, runner: Runner | None) -> bool:
    path, _, test_id = word.partition("::")
    if not _PATH.fullmatch(path) or not re.fullmatch(r"[\w:.]*(?:\[.*\])?", test_id):
        return False
    try:
        place = (cwd / path).resolve()
        exists = place.exists()
    except (OSError, RuntimeError):
        return False
    if not place.is_relative_to(root) or ".git" in place.relative_to(root).parts:
        return False
    if exists:
        return True
    if runner is Runner.UNITTEST and "/" not in path and not path.endswith(".py"):
        # unittest imports and calls whatever a dotted name leads to.
        first = path.partition(".")[0]
        return path == "discover" or (cwd / first).is_dir() or (cwd / f"{first}.py").is_file()
    if runner is Runner.GO and "/" in path and not path.startswith("./"):
        return path.startswith("Test")
    return runner is not None or "/" in path or "." in path


def _request_id(line: str) -> str:
    return f"c_{short_hash(line)}"


def _is_approved(call: Call, line: str) -> bool:
    request = call.read.record(CommandRequest, _request_id(line))
    return request is not None and request.scope == "approved" and request.line == line


def _refuse_unless_approved(call: Call, words: list[str], objection: str) -> None:
    line = shlex.join(words)
    if _is_approved(call, line):
        return
    request_id = _request_id(line)
    request = call.read.record(CommandRequest, request_id)
    checks = call.policy.checks
    offered = list(dict.fromkeys([*checks.allow, *filter(None, [checks.default]), *checks.named]))
    remedy = f"Use one of: {', '.join(offered)}." if offered else "The policy allows no command."
    if any(SHELL_OPERATOR.fullmatch(word) for word in words):
        remedy += " No shell runs a check, so give one command, without pipes or redirection."
    elif request and request.scope == "rejected":
        remedy += " The person rejected this line."
    elif request or _ask(
        call, CommandRequest(id=request_id, line=line, asked_by=call.caller.label)
    ):
        remedy += f" The person can allow this exact line with `memwarden approve {request_id}`."
    remedy += " They can also add it to memwarden.toml and run `memwarden trust`."
    reason = f"`{shorten(line)}` is not allowed: {objection}. {call.policy_note}"
    call.gate.refuse(Code.COMMAND_NOT_ALLOWED, reason.strip(), remedy)


def _ask(call: Call, request: CommandRequest) -> bool:
    if find_secret(request.line) or len(pending_requests(call)) >= MOST_PENDING:
        return False
    call.pending.keep(request)
    return True
