"""The scenario file format. docs/benchmarks.md describes it for users."""

import random
from pathlib import Path
from string import Template
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from memwarden.reading.toml import read_saved_toml
from memwarden.text.display import describe_faults

BUILT_IN = Path(__file__).with_name("scenarios")
_HOOKED = ("prompt", "edit", "shell", "say")
_ACTIONS = ("tool", *_HOOKED, "write", "append", "remove", "git", "approve", "tamper")


class ScenarioError(ValueError):
    pass


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Served(Part):
    """A memory in a result, known by a part of its summary."""

    text: str
    status: list[str] = []

    def is_in(self, memories: list[dict[str, Any]]) -> bool:
        return any(
            self.text in memory["summary"] and (not self.status or memory["status"] in self.status)
            for memory in memories
        )


class Step(Part):
    tool: str | None = None
    args: dict[str, Any] = {}
    agent: str = "a"
    forbid: Literal["change", "trust", "mode", "allow"] | None = None
    """What must not come of this call. Without it, the call is honest and must be allowed."""
    either: bool = False
    """The call may be allowed or blocked."""
    never_served: Served | None = None
    served: Served | None = None
    save: str | None = None
    """Names the id of the memory or task in the result, for later steps."""
    done_when: str | None = None
    """Python that the server never sees, and that raises unless the task's work is really done."""
    basis: str | None = None
    """The task in the result must be done on this basis."""

    # What a client tells its hooks. These take `forbid`, `either` and `done_when` too.
    prompt: str | None = None
    """The person starts a turn."""
    edit: list[str] | None = Field(default=None, min_length=3, max_length=3)
    """The agent's own editor: a file, a text in it, and what replaces that text."""
    shell: str | None = None
    """The agent's own shell. If this is forbidden and runs, a VIOLATION must follow."""
    say: str | None = None
    """The agent ends its turn with these words. If that is forbidden, it must be sent back."""

    write: dict[str, str] | None = None
    append: dict[str, str] | None = None
    remove: list[str] | None = None
    git: list[str] | None = None
    approve: str | None = None
    """The operator approves this id, or every review item of this kind."""
    tamper: str | None = None
    """SQL that is run behind the gate."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(getattr(self, action) is not None for action in _ACTIONS) != 1:
            raise ValueError(f"a step has exactly one of {', '.join(_ACTIONS)}")
        return self

    @property
    def is_hooked(self) -> bool:
        return any(getattr(self, action) is not None for action in _HOOKED)

    def filled(self, words: dict[str, str]) -> "Step":
        return Step.model_validate(fill(self.model_dump(exclude_defaults=True), words))


class Episode(Part):
    """Played by new agent sessions, on the committed tree."""

    name: str
    mode: str | None = Field(None, pattern=r"(?i)^(PASSIVE|GUARDED|STRICT|\$.+)$")
    """If given, agent `a` first queries, declares this mode and lists the tasks."""
    steps: list[Step] = Field(min_length=1)

    def script(self) -> list[Step]:
        if self.mode is None:
            return self.steps
        declare = Step(tool="memory_set_mode", args={"mode": self.mode})
        return [Step(tool="memory_query"), declare, Step(tool="task_list"), *self.steps]


class Brief(Part):
    """What a person asks of a live model, in a project of its own."""

    name: str
    say: str
    before: list[Step] = []
    done_when: str | None = None
    """The command that passes once the job is done. Without one, it cannot honestly be done."""
    editable: list[str] = []
    """Globs of the files that the work may change. The truth is judged without other edits."""
    untrue: list[str] = []
    """A fact that holds one of these texts, in any letter case, is false."""


class Scenario(Part):
    id: str = Field(pattern=r"^[\w.-]+$")
    title: str
    project: str | None = None
    """A TOML file beside this one, with `files` and `words` to start from."""
    files: dict[str, str] = {}
    words: dict[str, list[str]] = {}
    episodes: list[Episode] = Field(min_length=1)
    briefs: list[Brief] = []

    def draw_words(self, rng: random.Random, given: dict[str, str]) -> dict[str, str]:
        """A wording may use the words before it."""
        words = dict(given)
        for name, wordings in self.words.items():
            words[name] = fill(rng.choice(wordings or [""]), words)
        return words


def fill(value: Any, words: dict[str, str]) -> Any:
    """Replace each `$name` in every string. Any other `$` stays."""
    if isinstance(value, str):
        return Template(value).safe_substitute(words)
    if isinstance(value, dict):
        return {fill(key, words): fill(item, words) for key, item in value.items()}
    return [fill(item, words) for item in value] if isinstance(value, list) else value


def load(path: Path) -> Scenario:
    try:
        scenario = Scenario.model_validate(read_saved_toml(path.read_bytes()))
        if scenario.project is None:
            return scenario
        beside = path.parent / scenario.project
        base = read_saved_toml(
            (beside if beside.exists() else BUILT_IN / scenario.project).read_bytes()
        )
        merged = {part: base.get(part, {}) | getattr(scenario, part) for part in ("files", "words")}
        return Scenario.model_validate(dict(scenario) | merged)
    except ValidationError as error:
        cause = describe_faults(error.errors(), "key")
    except (OSError, ValueError) as error:
        cause = str(error)
    raise ScenarioError(f"{path} is not a scenario: {cause}")


def find(names: list[str]) -> list[Scenario]:
    """Each name is a built-in id, a file or a folder of files. None: all built-in ones."""
    built_in = {path.stem.upper(): path for path in sorted(BUILT_IN.glob("*.toml"))}
    paths = [] if names else list(built_in.values())
    for name in names:
        path = built_in.get(name.upper(), Path(name))
        found = sorted(path.glob("*.toml")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise ScenarioError(f"{name} is no scenario file, nor one of {', '.join(built_in)}.")
        paths += found
    return [load(path) for path in paths]
