"""The manual covers the whole public surface, and its examples and links work."""

import re
import shlex
from pathlib import Path

import pytest

from docs import write_reference
from memwarden.benchmarks.enforcement import runner, scenario
from memwarden.enforcement import Code
from memwarden.project.policy import parse_policy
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
def test_a_command_has_an_example_and_help_for_each_option(name):
    assert re.search(f"Example: .*memwarden {name}", COMMANDS[name].help, re.DOTALL)
    assert [p.name for p in COMMANDS[name].params if not p.help and not p.hidden] == []


def test_the_reference_is_current():
    assert PAGES["docs/reference.md"] == write_reference.page(), "Run `make docs`."


def test_the_reference_names_every_tool_code_and_command():
    names = [*(tool.name for tool in LISTED), *Code, *(f"memwarden {name}" for name in COMMANDS)]
    assert [name for name in names if f"`{name}`" not in PAGES["docs/reference.md"]] == []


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


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_files_that_a_guide_names_exist(page):
    names = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", PAGES[page])
    folders = (ROOT, ROOT / "src/memwarden")
    assert [name for name in names if not any((f / name).exists() for f in folders)] == []


def test_the_pages_that_the_source_names_exist():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("config/*/*.yaml"), *ROOT.glob("config/*.toml")]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    assert set(re.findall(r"\bdocs/[a-z-]+\.md", text)) <= set(PAGES)


def test_the_policy_example_parses():
    assert "api" in parse_policy(block("docs/checks.md", "toml").encode()).checks.named


def test_the_python_example_runs(workspace, monkeypatch, capsys):
    monkeypatch.chdir(workspace.root)
    exec(block("docs/clients.md", "python"))
    assert capsys.readouterr().out.startswith("ALLOW m_")


def test_the_scenario_example_passes(tmp_path):
    (path := tmp_path / "mine.toml").write_text(block("docs/benchmarks.md", "toml"))
    tally = runner.run_once((scenario.load(path), 0, frozenset()))
    assert (tally.faults, tally.blocked) == ([], 1)
