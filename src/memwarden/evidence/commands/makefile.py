"""As much of a Makefile as it takes to see what a target runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

_VARIABLE = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*(\+|\?|!|:{1,3})?=\s*(.*)")
_RULE = re.compile(r"([^:=#]+?)\s*::?\s*([^;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_INCLUDE = re.compile(r"[-s]?include\s+(.*)")
_CONDITION = re.compile(r"(?:ifn?eq|ifn?def|else|endif)\b")
# These act on every recipe without being named in it.
_AMBIENT = re.compile(
    r"\.?(?:SHELL|SHELLFLAGS|MAKEFLAGS|PATH|RECIPEPREFIX|DEFAULT_GOAL|IGNORE|ONESHELL"
    r"|EXPORT_ALL_VARIABLES|PYTEST\w+|PYTHONPATH|NODE_OPTIONS|GOFLAGS)"
)
_DEEPEST_EXPANSION = 5
_LONGEST_LINE = 20_000


@dataclass
class Makefile:
    prerequisites: dict[str, list[str]] = field(default_factory=dict)
    recipes: dict[str, list[str]] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=lambda: {"MAKE": "make"})
    definitions: dict[str, list[str]] = field(default_factory=dict)
    ambient: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)

    def read(self, text: str) -> None:
        targets: list[str] = []
        conditions: list[str] = []
        for raw in re.sub(r"\\\n\s*", " ", text).split("\n"):
            line = " ".join(raw.split())
            if not line or line.startswith("#"):
                continue
            if raw.startswith("\t") and targets:
                for target in targets:
                    self.recipes[target] += [*conditions, line.lstrip("@")]
            elif _CONDITION.match(line):
                conditions = _after(line.partition("#")[0].strip(), conditions)
            else:
                targets = self._read_statement(line.partition("#")[0].strip(), conditions)

    @property
    def default_goal(self) -> list[str]:
        first = [name for name in self.recipes if not name.startswith(".") and "%" not in name][:1]
        return self.values.get(".DEFAULT_GOAL", "").split() or first

    def reached(self, goals: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(goals))
        for target in found:
            needed = self.expand(" ".join(self.prerequisites.get(target, []))).split()
            found += [name for name in dict.fromkeys(needed) if name not in found]
        return [target for target in found if target in self.recipes]

    def commands(self, target: str) -> Iterator[str]:
        return (self.expand(line).lstrip("@-+") for line in self.recipes[target])

    def describe(self, target: str) -> str:
        """The rule, with every variable and setting that bears on it."""
        lines = [f"{target}: {' '.join(self.prerequisites[target])}".strip(), *self.recipes[target]]
        lines += self.ambient
        seen: set[str] = set()
        for line in lines:
            for name in _REFERENCE.findall(line):
                lines += [] if name in seen else self.definitions.get(name, [])
                seen.add(name)
        return "\n".join(lines)

    def expand(self, line: str) -> str:
        for _ in range(_DEEPEST_EXPANSION):
            line = _REFERENCE.sub(lambda found: self.values.get(found[1], ""), line)[:_LONGEST_LINE]
        return line

    def _read_statement(self, line: str, conditions: list[str]) -> list[str]:
        if variable := _VARIABLE.fullmatch(line):
            name, operator, value = variable.groups()
            self.values[name] = f"{self.values.get(name, '')} {value}" if operator == "+" else value
            definition = [*conditions, f"{name} {operator or ''}= {value}"]
            self.definitions.setdefault(name, []).extend(definition)
            if line.startswith("export") or _AMBIENT.fullmatch(name):
                self.ambient += definition
        elif included := _INCLUDE.fullmatch(line):
            self.includes += self.expand(included[1]).split()
        elif rule := _RULE.fullmatch(line):
            targets = self.expand(rule[1]).split()
            for target in targets:
                self.prerequisites.setdefault(target, []).extend(rule[2].split())
                self.recipes.setdefault(target, []).extend([rule[3].strip()] if rule[3] else [])
            if any(_AMBIENT.fullmatch(target) for target in targets):
                self.ambient.append(line)
            return targets
        else:
            self.ambient.append(line)
        return []


def _after(directive: str, conditions: list[str]) -> list[str]:
    """The open conditions. An `else` goes on with the last one, so that one `endif` ends both."""
    if directive.startswith("if"):
        return [*conditions, f"# {directive}"]
    if directive.startswith("else") and conditions:
        return [*conditions[:-1], f"{conditions[-1]} {directive}"]
    return conditions[:-1]
