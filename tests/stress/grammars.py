"""Each parser of ours, with the pieces that its input is made of."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hypothesis import strategies as st

from memwarden.clients.hooks.events import read_action
from memwarden.enforcement import Blocked
from memwarden.evidence.commands.printed import read_output
from memwarden.evidence.commands.recipes import Recipe
from memwarden.evidence.commands.reports import read_junit
from memwarden.evidence.commands.runners import Runner
from memwarden.hooks.commands import effect_of, find_programs, operator_command
from memwarden.hooks.settings import read_hook_settings
from memwarden.memory.transfer.jsonlines import read_json_lines
from memwarden.memory.transfer.markdown import read_markdown
from memwarden.project.policy import parse_policy
from memwarden.reading import jsonc
from memwarden.reading.config_keys import read_configuration
from memwarden.tasks import markdown

EXAMPLES = int(os.environ.get("MEMWARDEN_TEST_EXAMPLES", "0"))
"""For each property. Unset, each takes the few that suit CI."""

PLAIN = ("\n", " ", "\t", "a", "1", ".", "-", "\\", '"', "'", "\r", "é", "\u2028", "\ufeff", "²")


@dataclass(frozen=True)
class Grammar:
    parse: Callable[[str], object]
    own_pieces: str
    """Separated by `¦`."""
    refusal: type[Exception] | tuple[()] = ()
    """How it says that it cannot read something."""
    is_linear: bool = True
    """Not promised where a library does the parsing, or for the project's own build scripts."""

    def read(self, text):
        with suppress(self.refusal):
            self.parse(text)

    @property
    def pieces(self):
        return [*self.own_pieces.split("¦"), *PLAIN]

    def texts(self, most=30, least=0):
        return joined("¦".join(self.pieces), most, least)


def joined(pieces, most, least=0):
    piece = st.sampled_from(pieces.split("¦"))
    return st.lists(piece, min_size=least, max_size=most).map("".join)


def _shell(text):
    programs = find_programs(text)
    return effect_of(programs), operator_command(programs)


def _recipe(name, *argv):
    return lambda text: Recipe({name: text}.get).follow(argv, ".")


def _tool_use(text):
    read_action("apply_patch", {"input": text}, "1", Path("/project"))
    read_action("Bash", {"command": f"apply_patch {text}"}, "1", Path("/project"))
    read_action("Write", {"file_path": text}, "1", Path("/project"))


_JSON = '{¦}¦[¦]¦,¦:¦"a"¦{"a":¦null¦1e999¦NaN¦//¦/*¦*/¦/* ¦\\"¦"\\ud800"¦"\\u0000"'
_SHELL = (
    "memwarden approve 1¦memwarden ¦git checkout ¦echo ¦echo a | ¦sh -c ¦bash ¦eval ¦env ¦sudo -u "
    "¦uv run ¦xargs ¦find -exec ¦python -c ¦python -m ¦exec ¦;¦ && ¦|¦&¦$(¦)¦(¦`¦${¦}¦$A¦A=¦A=$A$A;"
    "¦<<E\n¦\nE\n¦<<<¦>¦2>&1¦#¦if ¦then ¦{ ¦$'¦cd ¦-c ¦make ¦./run.sh"
)

GRAMMARS = {
    "task file": Grammar(
        markdown.parse,
        "- [ ] ¦- [x] a¦\n- [ ] a\n¦  - [ ] b\n¦1. ¦  check: ¦`¦```¦~~~¦<!--"
        "¦-->¦<!-- t_1 -->¦# ¦---"
        "¦===¦(proposed)¦&#¦;¦<¦\\<¦<<<<<<< ¦*¦[¦]¦a <!--\n¦- ```\n",
    ),
    "test output": Grammar(
        lambda text: read_output(text, Runner),
        "1 passed¦, ¦ in 0.1s¦=¦!¦[100%]¦a.py ¦F¦Ran 1 test in 0.1s\n\nOK¦"
        + "-" * 70
        + "\n¦failures="
        "¦Test Suites: ¦Tests: ¦total¦Snapshots:¦ Test Files ¦\n Tests ¦●¦# tests 1\n¦ok 1 - ¦/¦.js"
        '¦{¦"Output":"¦\\n"}¦ok  \ta\n¦=== RUN ¦--- PASS: ¦ (¦running 1 test\n¦test result: ok. '
        "¦1 passed in 1s\n",
    ),
    "JUnit XML": Grammar(
        read_junit,
        '<testsuite>¦</testsuite>¦<testcase name="a">¦</testcase>¦<failure/>¦<skipped/>¦&a;¦<!--'
        '¦<?xml version="1.0" encoding="¦utf-16¦"?>¦<!DOCTYPE a [<!ENTITY a "&a;">]>¦<![CDATA[',
    ),
    "Makefile": Grammar(
        _recipe("Makefile", "make"),
        "test:¦a:¦ a¦\n\t¦pytest¦make ¦A=¦A+=¦$(A)¦$(¦)¦export ¦include "
        "¦ifdef A\n¦endif\n¦:¦;¦#¦\\\n",
        is_linear=False,
    ),
    "shell script": Grammar(_recipe("run.sh", "sh", "run.sh"), _SHELL, is_linear=False),
    "shell command": Grammar(_shell, _SHELL),
    "tool use": Grammar(
        _tool_use, '*** Add File: ¦*** Move to: ¦file:¦//¦[¦~¦/¦..¦%00¦a/¦"hooksConfig"¦cd ¦&&'
    ),
    "hook settings": Grammar(
        lambda text: read_hook_settings(Path(".claude/settings.json"), text.encode()),
        _JSON + '¦{"hooks":¦{"command":"memwarden hook"}¦"hooksConfig"',
    ),
    "client settings": Grammar(
        lambda text: jsonc.put(text, ("servers", "ours"), {}), _JSON + '¦{"servers":', ValueError
    ),
    "JSON evidence": Grammar(lambda text: read_configuration("a.json", text), _JSON, ValueError),
    "other evidence": Grammar(
        lambda text: read_configuration("settings", text),
        "a: ¦- ¦&a ¦*a¦<<: ¦---\n¦? ¦!!int ¦[¦]¦{¦}¦[a]\n¦a = ¦#¦;¦|¦export ¦%",
        ValueError,
        is_linear=False,
    ),
    "policy": Grammar(
        lambda text: parse_policy(text.encode()),
        "[checks]\n¦[checks.named.a]\n¦[modes]\n¦allow = ¦run = ¦timeout = "
        '¦ceiling = ¦"STRICT"¦[¦]¦,'
        "¦{¦}¦inf¦nan¦a = ¦a.¦#¦'''¦1979-05-27",
        Blocked,
    ),
    "JSON Lines": Grammar(
        read_json_lines,
        _JSON + '¦{"summary":"a"¦}\n¦,"detail":¦,"created_at":¦,"attributes":¦,"belief":¦,"place":'
        '¦{"type":"entity","name":"a"¦,"observations":¦{"entities":¦,"relations":',
    ),
    "Markdown rules": Grammar(
        lambda text: read_markdown(text, "CLAUDE.md"),
        "- ¦- a\n¦Never:\n¦# ¦> ¦`¦```\n¦<!--¦-->¦<div>¦<¦|¦|a|\n|-|\n¦---\n"
        "¦globs: ¦@a¦@¦*¦[¦• ¦:\n¦a\n\n",
    ),
}
