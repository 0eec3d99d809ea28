"""The versions of a file that git vouches for."""

from collections.abc import Sequence

from memwarden.project.layout import Project

_TIPS = 40
_CHANGES = 200


def branch_tips(project: Project) -> list[str]:
    """Taken before a command, so that a commit which it makes itself vouches for nothing."""
    recent = ("--sort=-committerdate", f"--count={_TIPS}", "--format=%(objectname)")
    refs = project.git("for-each-ref", *recent, "refs/heads", "refs/stash") or b""
    head = project.git("rev-parse", "--verify", "--quiet", "HEAD") or b""
    return list(dict.fromkeys((head + refs).decode().split()))


def versions(project: Project, name: str, commits: Sequence[str]) -> list[bytes]:
    """The file as each of `commits` has it."""
    asked = "".join(f"{commit}:./{name}\n" for commit in commits).encode()
    output = project.git("cat-file", "--batch", stdin=asked) or b""
    found, position = [], 0
    while (end := output.find(b"\n", position)) >= 0:
        header, position = output[position:end].split(), end + 1
        if header[-1].isdigit():
            found.append(output[position : position + int(header[-1])])
            position += int(header[-1]) + 1
    return list(dict.fromkeys(found))


def committed_versions(project: Project, name: str, tips: Sequence[str]) -> list[bytes]:
    """Those in the history of `tips`, and upstream."""
    changes = project.git("rev-list", f"--max-count={_CHANGES}", "--remotes", *tips, "--", name)
    return versions(project, name, [*tips, *(changes or b"").decode().split()])


def left_by_git(project: Project, name: str) -> bool:
    """Whether the file is as a merge left it: conflicted, or committed."""
    if project.git("ls-files", "--unmerged", "--", name):
        return True
    return project.git("status", "--porcelain", "--ignored", "--", name) == b""
