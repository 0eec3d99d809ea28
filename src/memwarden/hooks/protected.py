"""What an agent's own tools may never do. Needs no store, so it also holds when that fails."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from memwarden.enforcement import Code, Refusal, limits
from memwarden.hooks.action import Action
from memwarden.hooks.settings import (
    SETTINGS_FILES,
    is_claude_settings,
    read_hook_settings,
    settings_paths,
)
from memwarden.project.layout import POLICY_FILE, TASK_FILES, Project
from memwarden.text.encoding import decode

_CONFLICT = re.compile(r"\A(?>.*?^<{7} )(?>.*?^={7}\s).*?^>{7} ", re.MULTILINE | re.DOTALL)
_ASK = "Tell the person what should change: only they may edit it."
_TASK_TOOLS = "Call memory_set_mode with mode STRICT, then task_add, task_update or task_complete."
_MEMORY_TOOLS = "Use memory_write, memory_revise or memory_forget."


def objection(project: Project, home: Path, client: str, action: Action) -> Refusal | None:
    for target in map(Path, action.paths):
        for path, what, remedy in _protected(project, home, client, action, target):
            if overlaps(target, path) and not (remedy == _TASK_TOOLS and _in_conflict(path)):
                reason = f"{project.shown(path)} is {what}, which an agent may not edit directly."
                return Refusal(Code.PROTECTED_FILE, reason, remedy)
    if "memwarden" in re.sub(r"""["'\\]""", "", action.command).lower():
        return _operator_objection(action.command)
    return None


def compared_files(project: Project) -> dict[str, Path]:
    """Those that are compared after a tool has run, by the names that messages give them."""
    paths = [project.policy_path, project.tasks_path, *settings_paths(project.root)]
    return {project.shown(path): path for path in paths}


def compared_after_edit(project: Project, action: Action) -> list[str]:
    """A conflicted task file may be edited, and so may settings that hold none of our hooks."""
    files = compared_files(project).items()
    return [name for name, path in files if any(overlaps(Path(p), path) for p in action.paths)]


def overlaps(target: Path, protected: Path) -> bool:
    """Whether writing or deleting `target` reaches `protected`, under any of its names."""
    target, protected = Path(os.path.realpath(target)), Path(os.path.realpath(protected))
    if target.is_relative_to(protected):
        return True
    try:
        # Hard links, and file systems that ignore letter case.
        return target.samefile(protected) or protected.is_relative_to(target)
    except (OSError, ValueError):
        return False


def read_if_present(path: Path) -> bytes | None:
    """Of a huge file, just enough to show that it is past every limit."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            return stream.read(min(path.stat().st_size, limits.SEARCHED_FILE_BYTES) + 1)
    except OSError:
        return None


def _protected(
    project: Project, home: Path, client: str, action: Action, target: Path
) -> Iterator[tuple[Path, str, str]]:
    yield project.state_dir, "memwarden's store", _MEMORY_TOOLS
    trust = home / "policies" if project.root.is_relative_to(home) else home
    yield trust, "where memwarden keeps what the person trusts", _ASK
    for root in (project.root, *_other_checkout(project, target)):
        yield root / POLICY_FILE, "memwarden's policy", _ASK
        for name in TASK_FILES:
            yield root / name, "the task file", _TASK_TOOLS
    nested = [target] if is_claude_settings(target) else []
    for path in (*settings_paths(project.root), *nested):
        if (
            action.names_hook_switch
            or (client in SETTINGS_FILES and path == project.root / SETTINGS_FILES[client])
            or (path.exists() and read_hook_settings(path, read_if_present(path)).entries)
        ):
            yield path, "a settings file that governs memwarden's hooks", _ASK


def _other_checkout(project: Project, target: Path) -> Iterator[Path]:
    """The project's folder in the worktree that holds `target`, which an agent may have made."""
    if project.git_dir and target.name in (POLICY_FILE, *TASK_FILES):
        other = Project.above(Path(os.path.realpath(target.parent)))
        if other.git_dir == project.git_dir:
            yield other.root / project.root.relative_to(Project.above(project.root).root)


def _in_conflict(path: Path) -> bool:
    try:
        if _CONFLICT.match(decode(read_if_present(path) or b"").text):
            return True
    except UnicodeDecodeError:
        pass
    return bool(Project.above(path.parent).git("ls-files", "--unmerged", "--", str(path)))


def _operator_objection(command: str) -> Refusal | None:
    # The shell grammar is loaded only for a command that names us.
    from memwarden.hooks.shell.meaning import operator_command
    from memwarden.hooks.shell.programs import find_programs

    programs = find_programs(command)
    name = operator_command(programs)
    if name is None and programs.unread:
        reason = "This command names memwarden, and is too long or too intricate to be read."
        return Refusal(Code.OPERATOR_ONLY, reason, "Split it into smaller commands.")
    if name is None:
        return None
    if name == "hook":
        reason = "`memwarden hook` is for the client to call, not for an agent."
        return Refusal(Code.OPERATOR_ONLY, reason, "To test the hooks, run `memwarden doctor`.")
    reason = f"This would run `memwarden {name}` as the operator, who is a person."
    remedy = f"Ask the person to run `memwarden {name}` in their own terminal."
    return Refusal(Code.OPERATOR_ONLY, reason, remedy)
