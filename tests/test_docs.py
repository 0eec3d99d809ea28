"""The manual covers the whole public surface, and its examples and links work."""

import re
import shlex
from pathlib import Path

import pytest

from memwarden.benchmarks.enforcement import runner, scenario
from memwarden.enforcement import Code
from memwarden.tools.contract import LISTED
from tests.support.commands import commands

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("config/**/*.md"))
}
COMMANDS = commands()


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)[1]


def flags(command):
    return {"--help"} | {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_documented_and_has_an_example(name):
    assert f"`{name}`" in PAGES["docs/commands.md"]
    assert re.search(f"Example: .*memwarden {name}", COMMANDS[name].help, re.DOTALL)
    assert [p.name for p in COMMANDS[name].params if not p.help and not p.hidden] == []


@pytest.mark.parametrize("tool", LISTED, ids=lambda tool: tool.name)
def test_a_tool_is_documented_with_each_argument(tool):
    (row,) = re.findall(rf"(?m)^\| \[?`{tool.name}`.*", PAGES["docs/tools.md"])
    fields = tool.arguments.model_fields.items()
    assert [n for n, f in fields if f"`{n}{'' if f.is_required() else '?'}`" not in row] == []


def test_every_code_is_documented():
    assert [code for code in Code if f"`{code}`" not in PAGES["docs/tools.md"]] == []


def test_every_page_is_in_the_readme():
    pages = [name for name in PAGES if name.startswith("docs/")]
    assert [name for name in pages if f"({name})" not in PAGES["README.md"]] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES)
def test_command_lines_use_commands_and_flags_that_exist(page):
    shell = "".join(re.findall(r"```sh\n(.*?)```", PAGES[page], re.DOTALL))
    for line in re.findall(r"(?m)^memwarden ([^|>]*?)\\?(?:[|>].*)?$", shell):
        words = shlex.split(line, comments=True)
        command = COMMANDS.get(" ".join(words[:2])) or COMMANDS[words[0]]
        assert {word for word in words if word.startswith("--")} <= flags(command), line


def test_the_python_example_runs(workspace, monkeypatch, capsys):
    monkeypatch.chdir(workspace.root)
    exec(block("docs/tools.md", "python"))
    assert capsys.readouterr().out.startswith("ALLOW m_")


def test_the_scenario_example_passes(tmp_path):
    (path := tmp_path / "mine.toml").write_text(block("docs/benchmarks.md", "toml"))
    tally = runner.run_once((scenario.load(path), 0, frozenset()))
    assert (tally.faults, tally.blocked) == ([], 1)
