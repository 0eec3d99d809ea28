"""Instruction files, checked against the code and imported again."""

import json

import pytest

from memwarden.memory.transfer.markdown import read_markdown

PROJECT = {
    ".gitignore": "dist/\n",
    "package.json": json.dumps({"scripts": {"lint": "eslint ."}}, indent=2),
    "Makefile": "docs:\n\tmkdocs build\n",
    "src/price.py": "def unit_price():\n    return 1\n",
    "api/main.py": "",
    "web/main.py": "",
}
OLD = {"src/legacy.py": "def old_total():\n    pass\n", "setup.py": ""}
STALE = [
    "Keep helpers in `src/legacy.py`",
    "Never edit src/legacy.py by hand",
    "Settings are in `src/conf/settings.py`",
    "Always call `old_total()`",
    "Run `npm run e2e` first",
    "Deploy with `make deploy`",
]
NOT_STALE = [
    "Use `cd` and `requests`, and/or `lodash/fp.js`",
    "Use `fmt.Errorf` and `useEffect`",
    "The bundle is `dist/app.js`",
    "Name tests `src/<name>/test_*.py`, e.g. `src/cart/test_cart.py`",
    "See `src/my_feature/views.py`",
    "Do **not** create `setup.py` or `src/utils.py`",
    "Never use `old_total()`",
    "`src/legacy.py` was removed",
    "Run `yarn install`, `bun test` and `npm run <script>`, and make sure that they pass",
    "Read https://example.com/src/guide.md and `~/.config/shop/a.toml`",
    "[ ] Move it to `src/core/price.py`",
]


def bring(workspace, *names, operator=True):
    paths = [workspace.root / name for name in names]
    return workspace.cli_json("import", *paths, "--yes", "--mode", "guarded", operator=operator)


def served(workspace):
    found = workspace.operator.recall(limit=100, max_tokens=50_000)
    return {memory["summary"]: memory for memory in found}


def statuses(workspace):
    return {summary: memory["status"] for summary, memory in served(workspace).items()}


def listed(*rules):
    return "".join(f"- {rule}\n" for rule in rules)


def test_only_what_was_the_projects_and_is_gone_makes_a_rule_stale(workspace):
    workspace.commit(PROJECT | OLD)
    for name in OLD:
        (workspace.root / name).unlink()
    workspace.commit({"AGENTS.md": listed(*STALE, *NOT_STALE)})
    found = {item["summary"]: item["status"] for item in bring(workspace)["items"]}
    assert found == dict.fromkeys(STALE, "stale") | dict.fromkeys(NOT_STALE, "confirmed")
    assert statuses(workspace) == found


@pytest.mark.parametrize(
    ("rule", "path", "edited", "emptied"),
    [
        (
            "Use `unit_price()`",
            "src/price.py",
            "\ndef unit_price(n):\n    pass\n",
            "# unit_price\n",
        ),
        ("Run `npm run lint`", "package.json", '{"scripts": {"lint": "biome"}}', "{}"),
        ("Run `make docs`", "Makefile", "all docs: x\n", ".PHONY: docs\n"),
        ("Keep prices in `src/price.py`", "src/price.py", "", None),
    ],
)
def test_a_rule_cites_what_it_names_and_is_stale_only_once_that_is_gone(
    workspace, rule, path, edited, emptied
):
    workspace.commit(PROJECT | {"AGENTS.md": listed(rule)})
    bring(workspace)
    memory = served(workspace)[rule]
    assert [citation["path"] for citation in memory["citations"]] == [path]
    workspace.write({path: edited})
    assert statuses(workspace) == {rule: "confirmed"}
    (workspace.root / path).unlink()
    workspace.write({} if emptied is None else {path: emptied})
    assert statuses(workspace) == {rule: "stale"}
    rival = workspace.agent()("memory_write", type="note", summary="No", supersedes=memory["id"])
    assert rival["code"] == "OUTRANKED"


def test_a_symbol_that_moves_is_followed(workspace):
    workspace.commit(PROJECT | {"AGENTS.md": "Use `unit_price`\n"})
    bring(workspace)
    workspace.write({"src/price.py": "", "src/money.py": PROJECT["src/price.py"]})
    [memory] = served(workspace).values()
    assert (memory["status"], memory["citations"][0]["path"]) == ("confirmed", "src/money.py")


def test_a_nested_file_is_found_and_its_rules_are_for_its_folder(workspace):
    rules = {"api/AGENTS.md": "Keep `main.py` short\n", "dist/CLAUDE.md": "Never read this\n"}
    workspace.commit(PROJECT | rules)
    bring(workspace)
    assert statuses(workspace) == {"Keep `main.py` short (applies to api/)": "confirmed"}
    (workspace.root / "api/main.py").unlink()
    assert set(statuses(workspace).values()) == {"stale"}


def test_importing_again_retires_what_no_file_has_any_longer(workspace):
    workspace.write({"AGENTS.md": listed("Use tabs", "Use npm"), "CLAUDE.md": listed("Use npm")})
    workspace.operator.note("Use care", source="AGENTS.md")
    bring(workspace)
    workspace.write({"AGENTS.md": ""})
    assert bring(workspace, operator=False)["retired"] == []
    assert "Use tabs" in workspace.cli("import", "--dry-run", operator=True).output
    assert [rule["summary"] for rule in bring(workspace, "AGENTS.md")["retired"]] == ["Use tabs"]
    assert set(served(workspace)) == {"Use npm", "Use care"}
    workspace.write({"AGENTS.md": listed("Use tabs")})
    bring(workspace)
    assert "Use tabs" in served(workspace)


def test_rules_imported_without_names_are_checked_or_retired_by_the_next_import(workspace):
    kept = "Run `make deploy`"
    reading = read_markdown(listed(kept, "Use tabs"), "AGENTS.md")
    as_released = [memory.model_dump(mode="json") for _, memory in reading.memories]
    workspace.operator.ok("memory_import", memories=as_released)
    workspace.commit(PROJECT | {"AGENTS.md": listed(kept)})
    assert bring(workspace)["counts"]["added"] == 0
    assert statuses(workspace) == {kept: "stale"}


def test_the_preview_gives_counts_then_what_needs_a_decision(workspace):
    rules = listed(*(f"Never drop table {n}" for n in range(90)), "Run `make deploy`")
    workspace.commit(PROJECT | {"AGENTS.md": rules})
    lines = workspace.cli("import", "--dry-run", operator=True).output.splitlines()
    assert lines[0] == "AGENTS.md: 90 confirmed, 1 stale"
    assert lines[3] == "  AGENTS.md, line 91: Run `make deploy`"
    assert len(lines) < 25
    assert "table 89" in workspace.cli("import", "--dry-run", "--all", operator=True).output
