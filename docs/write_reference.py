"""Writes docs/reference.md from the declarations. `make docs` runs it, and a test checks it."""

import ast
import inspect
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer.main
from pydantic import BaseModel

from memwarden.cli.app import build_app
from memwarden.enforcement import Code, limits
from memwarden.project.policy import Policy
from memwarden.tools import contract

PAGE = Path(__file__).with_name("reference.md")
COMMON_FROM = 5
"""An option that this many commands share is described once."""
HEAD = """\
# Reference

<!-- Written by `make docs` from the declarations in the source. Edit those, not this page. -->

[Tools](#tools) · [Codes](#codes) · [Commands](#commands) · [Policy](#policy) · [Limits](#limits)"""


def page() -> str:
    return "\n\n".join([HEAD, *tools(), *codes(), *commands(), *policy(), *sizes()]) + "\n"


def tools() -> Iterator[str]:
    yield "## Tools"
    yield '`?` marks an optional argument, which `null` or `""` leaves out.'
    results = {getattr(contract, name).name: text for name, text in docstrings(contract).items()}
    for tool in contract.LISTED:
        yield f"### `{tool.name}`"
        yield f"{tool.description} {results[tool.name]}"
        schemas = tool.input_schema()["properties"]
        rows = [
            (
                f"`{name}{'' if field.is_required() else '?'}`",
                takes(schemas[name]),
                field.description or docstrings(tool.arguments)[name],
            )
            for name, field in tool.arguments.model_fields.items()
        ]
        if rows:
            yield table(("Argument", "Takes", "Meaning"), rows)


def takes(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {takes(schema['items'])}"
    if "properties" in schema:
        return "`{" + ", ".join(schema["properties"]) + "}`"
    bounds = [f"{key} {schema[key]}" for key in ("minimum", "maximum", "default") if key in schema]
    return ", ".join([schema.get("format", schema["type"]), *bounds])


def codes() -> Iterator[str]:
    yield "## Codes"
    yield "A refusal may give a more exact remedy than the one here."
    rows = [(f"`{code}`", docstrings(Code)[code.name], code.remedy) for code in Code]
    yield table(("Code", "When", "Remedy"), rows)


def commands() -> Iterator[str]:
    yield "## Commands"
    yield "The exit status is 0 for fine, 1 for blocked or failed, and 2 for wrong usage."
    every = dict(each_command(typer.main.get_command(build_app())))
    options = {
        name: [option(p) for p in each.params if not p.hidden] for name, each in every.items()
    }
    uses = Counter(row for rows in options.values() for row in rows)
    common = [row for row, count in uses.items() if count >= COMMON_FROM]
    yield table(("Many take", "Default", "Meaning"), common)
    for name, command in every.items():
        about, example = inspect.cleandoc(command.help).split("Example: ")
        yield f"### `memwarden {name}`"
        yield f"{' '.join(about.split())} Example: `{' '.join(example.split())}`"
        if rows := [row for row in options[name] if row not in common]:
            yield table(("Takes", "Default", "Meaning"), rows)
        if shared := [row[0].split()[0].rstrip(",") for row in options[name] if row in common]:
            yield f"Common options: {', '.join(shared)}."


def each_command(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from each_command(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def option(parameter: Any) -> tuple[str, str, str]:
    names = [*parameter.opts, *parameter.secondary_opts]
    shown = ", ".join(f"`{name if name.startswith('-') else name.upper()}`" for name in names)
    if values := choices(parameter.type_descriptor.annotation):
        shown += f" ({', '.join(values)})"
    return shown, f"`{parameter.default}`" if parameter.default else "", parameter.help


def policy() -> Iterator[str]:
    yield "## Policy"
    yield "The keys of `memwarden.toml`. An unknown key is an error."
    yield table(("Key", "Default", "Other values", "Meaning"), keys(Policy))


def keys(section: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, field in section.model_fields.items():
        kind = field.annotation
        inner = [k for k in (kind, *get_args(kind)) if isinstance(k, type(BaseModel))]
        if inner:
            dot = ".NAME." if get_origin(kind) is dict else "."
            yield from keys(inner[0], prefix + name + dot)
            continue
        default = "required" if field.is_required() else literal(field.default)
        others = ", ".join(literal(value) for value in choices(kind) if value != field.default)
        yield f"`{prefix}{name}`", default, others, docstrings(section)[name]


def choices(kind: Any) -> Iterable[Any]:
    if isinstance(kind, type(Enum)):
        return kind
    return get_args(kind) if get_origin(kind) is Literal else ()


def literal(value: Any) -> str:
    return "unset" if value is None else f"`{json.dumps(value)}`"


def sizes() -> Iterator[str]:
    yield "## Limits"
    names = [name for name in vars(limits) if name.isupper() and name not in ("KIB", "MIB")]
    yield table(("What", "At most"), [(docstrings(limits)[name], size(name)) for name in names])


def size(name: str) -> str:
    value = getattr(limits, name)
    if name.endswith("_BYTES"):
        unit, shown = (limits.KIB, "KiB") if value % limits.MIB else (limits.MIB, "MiB")
        return f"{value / unit:g} {shown}"
    units = {"CHARS": " characters", "SECONDS": " seconds"}
    return f"{value:,}{units.get(name.rpartition('_')[2], '')}"


@cache
def docstrings(owner: Any) -> dict[str, str]:
    """The docstring under each name in a module or a class, which Python itself does not keep."""
    body = ast.parse(inspect.getsource(owner)).body
    found = {}
    for pair in pairwise(body[0].body if inspect.isclass(owner) else body):
        match pair:
            case (
                ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = " ".join(text.split())
    return found


def table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [head, ("---",) * len(head), *rows]
    cells = ([cell.replace("|", r"\|").removesuffix(".") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
