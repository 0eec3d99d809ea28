"""The contents of `memwarden.toml`."""

import os
import re
import shlex
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from memwarden.enforcement import Mode, limits
from memwarden.enforcement.failures import PolicyInvalid
from memwarden.project.layout import POLICY_FILE
from memwarden.text.faults import describe_faults
from memwarden.text.toml import read_saved_toml

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Argv = Annotated[list[str], Field(min_length=1)]
PublicKey = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
ProjectName = Annotated[str, StringConstraints(pattern="^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$")]
SHELL_OPERATOR = re.compile(r"[;&|]+|\d?[<>]+&?\d?")


def _one_command(line: str) -> str:
    """`make && pytest` would give make two more arguments, and could pass with no test run."""
    shlex.split(line)  # raises ValueError for an open quote
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "_", line)
    for word in unquoted.split():
        if SHELL_OPERATOR.fullmatch(word) or word.endswith(";"):
            raise ValueError(f"no shell runs a check, so put `{line}` in a script or a Makefile")
    return line


def _one_command_or_argv(run: list[str] | str) -> list[str] | str:
    return _one_command(run) if isinstance(run, str) else run


def _not_above_the_root(folder: str) -> str:
    if PurePath(os.path.normpath(folder)).parts[:1] == ("..",):
        raise ValueError("the folder is outside the project")
    return folder


CommandLine = Annotated[Words, AfterValidator(_one_command)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class Modes(Section):
    ceiling: Mode = Mode.STRICT


class NamedCheck(Section):
    run: Annotated[Argv | Words, AfterValidator(_one_command_or_argv)]
    cwd: Annotated[str, AfterValidator(_not_above_the_root)] = "."
    env: dict[str, str] = {}
    timeout: float | None = Field(None, gt=0)
    report: str | None = None
    """A JUnit XML file or glob that the run writes, relative to `cwd`."""


class Checks(Section):
    allow: list[CommandLine] = []
    default: CommandLine | None = None
    named: dict[str, NamedCheck] = {}
    timeout: float = Field(default=limits.CHECK_SECONDS, gt=0)


class Tasks(Section):
    approval: Literal["required", "auto"] = "required"
    unproven: Literal["review", "done"] = "review"
    """What becomes of a change that breaks no test, but that no test shows."""
    flagged: Literal["review", "done"] = "done"
    """What becomes of a completion with a flag."""


class Facts(Section):
    unproven: Literal["cite", "block"] = "cite"
    """What becomes of a fact whose evidence is on topic, but is no proof."""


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
    facts: Facts = Facts()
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
        raise PolicyInvalid(f"{POLICY_FILE} is larger than 1 MiB.")
    try:
        return Policy.model_validate(read_saved_toml(raw))
    except ValidationError as error:
        cause = describe_faults(error.errors(), "key")
    except ValueError as error:
        cause = str(error)
    raise PolicyInvalid(f"{POLICY_FILE} cannot be read: {cause}")
