"""The contents of `memwarden.toml`."""

import tomllib
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from memwarden.enforcement import Blocked, Code, Mode, limits
from memwarden.project.layout import POLICY_FILE
from memwarden.text.encoding import decode

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
PublicKey = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
ProjectName = Annotated[str, StringConstraints(pattern="^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Modes(Section):
    ceiling: Mode = Mode.STRICT


class NamedCheck(Section):
    run: Annotated[list[str], Field(min_length=1)] | Words
    cwd: str = "."
    env: dict[str, str] = {}
    timeout: float | None = Field(None, gt=0)
    report: str | None = None
    """A JUnit XML file or glob that the run writes, relative to `cwd`."""


class Checks(Section):
    allow: list[Words] = []
    default: Words | None = None
    named: dict[str, NamedCheck] = {}
    timeout: float = Field(default=limits.CHECK_SECONDS, gt=0)


class Tasks(Section):
    approval: Literal["required", "auto"] = "required"


class Hooks(Section):
    edits: Literal["free", "mode", "task"] = "free"


class Recall(Section):
    model: Words | None = None
    """A hub id, a folder, or "none" for lexical recall. Unset: the default model."""


class Judge(Section):
    base_url: Words
    model: Words
    api_key_env: Words | None = None
    timeout: float = Field(10, gt=0)


class Sleep(Section):
    when_idle: bool = True


class Serve(Section):
    commands: bool = False


class Team(Section):
    project: ProjectName | None = None
    """Its name in a shared database. Unset: the start of its first commit's hash."""
    keys: list[PublicKey] = []


class Compat(Section):
    tinymem: bool = False


class Policy(Section):
    modes: Modes = Modes()
    checks: Checks = Checks()
    tasks: Tasks = Tasks()
    hooks: Hooks = Hooks()
    recall: Recall = Recall()
    judge: Judge | None = None
    sleep: Sleep = Sleep()
    serve: Serve = Serve()
    team: Team = Team()
    compat: Compat = Compat()


def parse_policy(raw: bytes) -> Policy:
    if len(raw) > limits.POLICY_BYTES:
        raise Blocked(Code.POLICY_INVALID, f"{POLICY_FILE} is larger than 1 MiB.")
    try:
        decoded = decode(raw)
        return Policy.model_validate(tomllib.loads(decoded.text.replace(decoded.newline, "\n")))
    except ValidationError as error:
        cause = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise Blocked(Code.POLICY_INVALID, f"{POLICY_FILE} cannot be read: {cause}")
