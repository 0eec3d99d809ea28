"""A pass that rests on an ignored build of older source."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from memwarden.call import Call
from memwarden.evidence.commands.checks import CheckRun, run_check
from memwarden.evidence.ignored_code import module_name
from memwarden.evidence.tree import tree_files
from memwarden.text.display import shorten

REMEDY = "Build again and call again. Better: ask the person for a check that builds first."


def old_build(call: Call, run: CheckRun, changed: Collection[str]) -> str:
    """Why the pass says nothing about the source, or "". `changed` is the task's work.
    Only a suspicion costs runs: in a scratch copy without the source, then without the build."""
    if not run.passed or not run.ignored:
        return ""
    pairs = dict(_outdated(call.project.root, run.ignored, tree_files(call.project), changed))
    if not pairs:
        return ""
    if not run_check(call, run.command, tests=False, replacing=dict.fromkeys(pairs)).passed:
        return ""
    # Some runners read every file, only to index it.
    if not run_check(call, run.command, tests=False, replacing=dict.fromkeys(pairs.values())).red:
        return ""
    source, built = next(iter(pairs.items()))
    return (
        f"`{shorten(run.command)}` passed on an old build. It does not need {source}, and fails "
        f"without {built}, which git ignores and which was not built from that file as it is now."
    )


def _outdated(
    root: Path, read: Collection[str], tree: Collection[str], changed: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each source whose namesakes among the ignored files are all behind it, and one of them."""
    builds: dict[str, list[str]] = {}
    for path in read:
        builds.setdefault(module_name(path), []).append(path)
    for source in tree:
        namesakes = builds.get(module_name(source), ())
        with suppress(OSError):
            is_work = source in changed
            if namesakes and all(_is_behind(root, built, source, is_work) for built in namesakes):
                yield source, namesakes[0]


def _is_behind(root: Path, built: str, source: str, is_work: bool) -> bool:
    if PurePosixPath(built).suffix == PurePosixPath(source).suffix == ".py":
        # Python is built by copying, into a folder that ends as the source's does.
        is_copy = built.endswith("/" + source.removeprefix("src/"))
        is_copy &= is_work or built.startswith(("build/", "dist/"))
        return is_copy and (root / built).read_bytes() != (root / source).read_bytes()
    return is_work and (root / built).stat().st_mtime_ns < (root / source).stat().st_mtime_ns
