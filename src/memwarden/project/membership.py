"""Which project of a shared database a clone belongs to.

It is settled at first use and kept beside the store, so that no edit of the policy and no checkout
moves an agent to another project's memory. Only `memwarden trust` changes it.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from memwarden.enforcement import Blocked, Code
from memwarden.project.files import write_atomically
from memwarden.project.home import private_folder
from memwarden.project.layout import Project
from memwarden.project.policy import ProjectName, parse_policy
from memwarden.project.trust import read_policy_file

DATABASE_VARIABLE = "MEMWARDEN_DATABASE_URL"
UNSHARED = "unshared-"
"""Starts the name of a project that had neither a name nor a commit, which no clone can derive."""


@dataclass(frozen=True)
class Membership:
    name: ProjectName
    clone: str = field(default_factory=lambda: secrets.token_hex(8))
    """Tells apart two people's checkouts that have the same path."""


def membership_path(project: Project) -> Path:
    return project.state_dir / "team.json"


def read_membership(project: Project) -> Membership | None:
    path = membership_path(project)
    try:
        return TypeAdapter(Membership).validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        remedy = "Ask the person to delete it: it is made again."
        raise Blocked(Code.STORE_UNAVAILABLE, f"{path} is damaged.", remedy) from None


def save_membership(project: Project, membership: Membership) -> None:
    write_atomically(membership_path(project), TypeAdapter(Membership).dump_json(membership))


def join(project: Project) -> Membership:
    with FileLock(private_folder(project.state_dir) / "team.lock"):
        if (membership := read_membership(project)) is None:
            membership = Membership(project_name(project))
            save_membership(project, membership)
        return membership


def project_name(project: Project) -> str:
    """The policy's name for it, or else its first commit, which every full clone has."""
    if named := parse_policy(read_policy_file(project) or b"").team.project:
        return named
    if project.git("rev-parse", "--is-shallow-repository") == b"true\n":
        raise Blocked(
            Code.STORE_UNAVAILABLE,
            "A shallow clone lacks the first commit, by which the database knows a project.",
            "Ask the person to run `git fetch --unshallow`, or set [team] project in the policy.",
        )
    for tip in ("refs/remotes/origin/HEAD", "HEAD"):
        with suppress(IndexError):
            roots = project.git("rev-list", "--first-parent", "--max-parents=0", tip, "--") or b""
            return roots.split()[0].decode()[:16]
    return f"{UNSHARED}{secrets.token_hex(6)}"
