"""The rules that a person has confirmed: paths not to change, and commands not to run.

Before a tool runs it meets `forbidden_edit` and `forbidden_command`. What a command has changed
cannot be refused: `forbidden_change` and `change_without_right` name it a VIOLATION.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memwarden.enforcement.audit import Finding
from memwarden.enforcement.codes import Code
from memwarden.enforcement.gate import Refusal, Refusals

_MOST_NAMED = 5
_LETTERS = re.compile(r"-[a-zA-Z]{1,4}")
"""Options of one letter, written together. A longer word is one option, as in `find -delete`."""
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_GIT_MESSAGE = re.compile(r"-[a-z]*m|--message")


@dataclass(frozen=True)
class Rule:
    id: str
    summary: str
    confirmed_by: str
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"the rule {_quoted(self.summary)} ({self.id}, confirmed by {self.confirmed_by})"


def forbidden_edit(rule: Rule, paths: Sequence[str]) -> Refusals:
    """`paths` are those that the tool would write and that the rule's patterns match."""
    if paths:
        yield Refusal(Code.RULE_BROKEN, f"Editing {_named(paths)} is forbidden by {rule}.")


def forbidden_command(
    rule: Rule, prefix: Sequence[str], started: Iterable[Sequence[str]], *, partly_unread: bool
) -> Refusals:
    """For a command whose text names the prefix's program. `started` is all that it would run."""
    shown = _quoted(" ".join(prefix))
    if any(starts_with(words, prefix) for words in started):
        yield Refusal(Code.RULE_BROKEN, f"Running {shown} is forbidden by {rule}.")
    elif partly_unread:
        reason = f"This command is too intricate to be read, and {shown} is forbidden by {rule}."
        yield Refusal(Code.RULE_BROKEN, reason, "Split it into smaller commands.")


def starts_with(words: Sequence[str], prefix: Sequence[str]) -> bool:
    """The prefix's plain words come first, in order. Its options may stand anywhere."""
    program, *arguments = words
    if program != prefix[0]:
        return False
    if program == "git":
        pairs = zip(["", *arguments], arguments, strict=False)
        arguments = [word for last, word in pairs if not _GIT_MESSAGE.fullmatch(last)]
    plain = [word for word in prefix[1:] if not word.startswith("-")]
    options = arguments[: arguments.index("--") + 1] if "--" in arguments else arguments
    return _leads(program, arguments, plain) and all(
        _has_option(options, word) for word in prefix[1:] if word.startswith("-")
    )


def _leads(program: str, arguments: Sequence[str], wanted: Sequence[str]) -> bool:
    """A word after an option may be its value. Only git's own options are known."""
    found = 0
    for last, word in zip(["", *arguments], arguments, strict=False):
        if found == len(wanted) or word.startswith("-"):
            continue
        if word == wanted[found]:
            found += 1
        elif program == "git" and not found:
            if last not in _GIT_VALUED:
                return False
        elif not last.startswith("-") or "=" in last:
            return False
    return found == len(wanted)


def _has_option(arguments: Sequence[str], option: str) -> bool:
    if any(option in (word, word.partition("=")[0]) for word in arguments):
        return True
    letters = "".join(filter(_LETTERS.fullmatch, arguments))
    return bool(_LETTERS.fullmatch(option)) and set(option) <= set(letters)


def forbidden_change(rule: Rule, paths: Sequence[str], turn: str) -> Iterator[Finding]:
    """Once a turn for the same files, so that undoing the change is no second violation."""
    if paths:
        reason = f"An agent's command changed {_named(paths)}, which is forbidden by {rule}."
        yield Finding(Code.RULE_BROKEN, reason, f"rule:{rule.id}:{turn}:{paths}")


def change_without_right(code: Code, paths: Sequence[str], turn: str) -> Iterator[Finding]:
    """Where `[hooks] edits` is "task". `code` is what an edit would have been refused with."""
    if paths:
        reason = (
            f"An agent's command changed {_named(paths)} without the right to edit, "
            "which here needs GUARDED mode and an unfinished, approved task."
        )
        yield Finding(code, reason, f"shell edit:{turn}:{paths}")


def _named(paths: Sequence[str]) -> str:
    more = " and more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(map(_quoted, paths[:_MOST_NAMED])) + more


def _quoted(text: str) -> str:
    """A JSON string, which cannot close its quotes. A file's name need not be valid text."""
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()
