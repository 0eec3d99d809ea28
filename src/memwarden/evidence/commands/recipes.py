"""Follow a command through make, package scripts and shell scripts to the runners behind it."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memwarden.enforcement import limits
from memwarden.evidence.commands.makefile import Makefile
from memwarden.evidence.commands.runners import (
    ASSIGNMENT,
    PYTHON,
    Invocation,
    program,
    recognise,
)
from memwarden.reading.encoding import source_text

ReadText = Callable[[str], str | None]
"""A root-relative file's text in some version of the project, or None if it is absent."""

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SHELLS = ("sh", "bash", "zsh", "dash", "source", ".")
_INTERPRETERS = (*_SHELLS, "node", "tsx", "ruby", "perl", "php")
# Task runners whose recipes we do not parse: the whole file counts.
_RECIPE_FILES = {
    "just": ("justfile", "Justfile"),
    "nox": ("noxfile.py",),
    "rake": ("Rakefile",),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
}
_MOST_STEPS = 500


@dataclass
class Recipe:
    read: ReadText
    invocations: list[Invocation] = field(default_factory=list)
    steps: dict[tuple[str, str], str] = field(default_factory=dict)
    """The text of each Makefile target and package script on the way, by file and name."""
    scripts: list[str] = field(default_factory=list)
    """Project files that are themselves executed."""
    _followed: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def text(self) -> str:
        return " ".join([*self.steps.values(), *(self.read(path) or "" for path in self.scripts)])

    def follow(self, argv: Sequence[str], cwd: str) -> "Recipe":
        words = [word for word in argv if not ASSIGNMENT.match(word)]
        if not words or (cwd, *argv) in self._followed or len(self._followed) > _MOST_STEPS:
            return self
        self._followed.add((cwd, *argv))
        name = program(words[0])
        if _runs_a_script(words) and self._follow_package(words[1:], cwd):
            return self
        if invocation := recognise(argv, cwd):
            self.invocations.append(invocation)
        elif name in ("make", "gmake"):
            self._follow_make(words[1:], cwd)
        elif name in _SHELLS and words[1:2] == ["-c"]:
            self._follow_shell(" ".join(words[2:3]), cwd)
        elif name in ("uv", "poetry", "pipenv", "pdm") and words[1:2] == ["run"]:
            self.follow([word for word in words[2:] if not word.startswith("--")], cwd)
        else:
            self._follow_script(words, cwd)
        return self

    def passing_on(self, argv: Sequence[str], cwd: str, more: list[str]) -> list[str] | None:
        """`argv` such that its one runner gets `more`. None if added words would go elsewhere."""
        last, line = list(argv), list(argv)
        scripts = _scripts(self.read(joined(cwd, "package.json")))
        while _runs_a_script(last) and (name := _script_name(last[1:])) in scripts:
            # npm takes the options before a `--` for itself.
            line += ["--"] if program(last[0]) == "npm" and "--" not in last else []
            script = scripts.pop(name)
            if re.search(r"[#<>)`]|[;&]\s*$", script) or last[1].startswith("-"):
                return None
            last = [[], *_simple_commands(script)][-1]
        found = recognise(last, cwd)
        if len(self.invocations) != 1 or found is None or "--" in found.arguments:
            return None
        return [*line, *(["--"] if program(last[0]) == "npm" and "--" not in last else []), *more]

    def _follow_make(self, arguments: list[str], cwd: str) -> None:
        cwd = joined(cwd, _take_option(arguments, "-C", "--directory") or ".")
        named = _take_option(arguments, "-f", "--file")
        paths = [joined(cwd, name) for name in ([named] if named else MAKEFILES)]
        path = next((path for path in paths if self.read(path) is not None), paths[-1])
        makefile = Makefile()
        makefile.read(self.read(path) or "")
        for included in makefile.includes[:_MOST_STEPS]:
            makefile.read(self.read(joined(cwd, included)) or "")
        goals = [word for word in arguments if not word.startswith("-") and not word.isdigit()]
        for target in makefile.reached(goals or makefile.default_goal):
            self.steps[path, f"target {target}"] = makefile.describe(target)
            for line in makefile.commands(target):
                self._follow_shell(line, cwd)

    def _follow_package(self, arguments: list[str], cwd: str) -> bool:
        cwd = joined(cwd, _take_option(arguments, "--prefix", "--dir", "--cwd", "-C") or ".")
        name = _script_name(arguments)
        path = joined(cwd, "package.json")
        scripts = _scripts(self.read(path))
        if not name or name not in scripts:
            return False
        for step in (f"pre{name}", name, f"post{name}"):
            if step in scripts:
                self.steps[path, f"script {step}"] = " ".join(scripts[step].split())
                typed = name if name in arguments else "t"
                extra = arguments[arguments.index(typed) + 1 :] if step == name else []
                self._follow_shell(f"{scripts[step]} {shlex.join(extra)}", cwd)
        return True

    def _follow_script(self, words: list[str], cwd: str) -> None:
        name = program(words[0])
        operands = [word for word in words[1:] if not word.startswith("-")][:1]
        if PYTHON.fullmatch(name) and "-m" in words[1:2]:
            candidates = [f"{module.replace('.', '/')}.py" for module in operands]
        elif name in _INTERPRETERS or PYTHON.fullmatch(name):
            candidates = [] if words[1:2] in (["-c"], ["-e"]) else operands
        else:
            candidates = [words[0]] if "/" in words[0] else list(_RECIPE_FILES.get(name, ()))
        for path in (joined(cwd, candidate) for candidate in candidates):
            text = self.read(path)
            if text is None or re.search(r"(?:^|/)(?:\.?venv|node_modules)/", path):
                continue
            self.scripts.append(path)
            if name in _SHELLS or re.match(r"#!.*\b(?:ba|z|da)?sh\b", text):
                self._follow_shell(text, cwd)

    def _follow_shell(self, text: str, cwd: str) -> None:
        for words in _simple_commands(text):
            if words[0] == "cd" and len(words) == 2 and "$" not in words[1]:
                cwd = joined(cwd, words[1])
            else:
                self.follow(words, cwd)


def joined(cwd: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(cwd, path))


def working_files(root: Path) -> ReadText:
    def read(path: str) -> str | None:
        if path.startswith(("/", "../")):
            return None
        try:
            if not (root / path).is_file():
                return None
            with (root / path).open("rb") as stream:
                return source_text(stream.read(limits.SEARCHED_FILE_BYTES))
        except (OSError, ValueError):
            return None

    return read


def _take_option(arguments: list[str], *names: str) -> str | None:
    for index, word in enumerate(arguments):
        name, equals, value = word.partition("=")
        if name in names:
            del arguments[index]
            return value if equals or index == len(arguments) else arguments.pop(index)
    return None


def _runs_a_script(words: Sequence[str]) -> bool:
    """`bun test` is Bun's own runner, whatever the package's scripts are."""
    name = program(words[0]) if words else ""
    return name in _PACKAGE_MANAGERS and (name, *words[1:2]) != ("bun", "test") and len(words) > 1


def _script_name(arguments: Sequence[str]) -> str:
    words = [word for word in arguments if not word.startswith("-")]
    words = words[1:] if words[:1] in (["run"], ["run-script"]) else words
    return "test" if words[:1] == ["t"] else "".join(words[:1])


def _scripts(package: str | None) -> dict[str, str]:
    try:
        return {name: str(line) for name, line in json.loads(package or "")["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _simple_commands(text: str) -> Iterator[list[str]]:
    """Without the words that only the running shell would know."""
    from memwarden.reading import shell  # most checks need no grammar

    with suppress(ValueError):  # too intricate to follow
        for command in shell.parse(text, shell.Effort()).commands:
            start = int(command.words[:1] == ("exec",))
            words = (*command.assignments, *command.words[start:])
            if known := [word for word in words if "$" not in word]:
                yield known
