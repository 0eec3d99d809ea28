"""What the programs of a command mean to the hooks."""

from collections.abc import Collection
from enum import StrEnum

from memwarden.hooks.shell.programs import Programs, only_launches

OPERATOR_COMMANDS = (
    *(("approve",), ("reject",), ("review",), ("trust",), ("restore",), ("uninstall",)),
    *(("token", "create"), ("token", "list"), ("token", "revoke"), ("store", "copy")),
    # Not the operator's, but the client's: a made-up event would pass off an edit as a person's.
    ("hook",),
)
_HISTORY = {
    *("checkout", "switch", "merge", "rebase", "stash", "pull", "cherry-pick", "revert"),
    *("reset", "restore", "bisect"),
}
_GIT_BYSTANDERS = {"status", "log", "diff", "show", "fetch", "push", "branch", "add", "commit"}
_READERS = {"ls", "cat", "head", "tail", "grep", "wc"}
_BYSTANDERS = {"cd", "echo", "true", "pwd", "yes", *_READERS}


class Effect(StrEnum):
    """How a command can have changed files."""

    ANY = "any"
    HISTORY = "history"
    """Only by moving through git's history."""
    HISTORY_AND_MORE = "history_and_more"
    """Also in other ways, but it made no commit of its own."""
    SET_UP = "set_up"
    """Only by `memwarden init`."""


def operator_command(programs: Programs) -> str | None:
    """The first `memwarden` command here that is not an agent's to run."""
    disguised = programs.fakes_a_terminal or "MEMWARDEN_OPERATOR_TOKEN" in programs.variables
    for name, *arguments in programs.started:
        if name != "memwarden":
            continue
        operands = _operands(arguments, valued=("--project", "--mode"))
        for command in OPERATOR_COMMANDS:
            if operands[: len(command)] == command and arguments != [*command, "--help"]:
                return " ".join(command)
        if disguised and operands:
            return operands[0]
    return None


def effect_of(programs: Programs) -> Effect:
    kinds = {_kind(name, arguments) for name, *arguments in programs.started}
    if programs.redirects_to_files or programs.unread:
        kinds.add("other")
    if kinds - {"bystander", "commit"} == {"history"}:
        return Effect.HISTORY
    if kinds - {"bystander"} == {"init"}:
        return Effect.SET_UP
    return Effect.HISTORY_AND_MORE if "history" in kinds and "commit" not in kinds else Effect.ANY


def may_write(command: str, programs: Programs, file_name: str) -> bool:
    """Whether it names the file anywhere but as something to read or to stage."""
    unexplained = command.count(file_name)
    for name, *arguments in programs.started:
        mentions = " ".join(arguments).count(file_name)
        if mentions and name not in (*_READERS, "git"):
            return True
        unexplained -= mentions
    return unexplained > 0


def _kind(name: str, arguments: list[str]) -> str:
    operands = _operands(arguments, valued=("-C", "-c", "--project"))
    verb = operands[0] if operands else ""
    if name == "git" and verb in _HISTORY:
        runs_commands = any(word == "-x" or word.startswith("--exec") for word in arguments)
        return "other" if runs_commands or operands[:2] == ("bisect", "run") else "history"
    if name == "git" and verb in _GIT_BYSTANDERS:
        return "commit" if verb == "commit" else "bystander"
    if name == "gh" and operands[:2] == ("pr", "checkout"):
        return "history"
    if name == "memwarden" and verb in ("init", "doctor", "status"):
        return "init" if verb == "init" else "bystander"
    return "bystander" if name in _BYSTANDERS or only_launches(name, arguments) else "other"


def _operands(arguments: list[str], valued: Collection[str]) -> tuple[str, ...]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return tuple(word for last, word in pairs if not word.startswith("-") and last not in valued)
