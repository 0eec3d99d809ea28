import pytest

from memwarden.clients.install.entries import contract_block
from memwarden.memory.transfer.markdown import read_markdown
from memwarden.project.files import agent_contract


def summaries(text):
    return [memory.summary for _, memory in read_markdown(text, "CLAUDE.md").memories]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# T\n\nOne line\nwrapped.\n\n* A\n1. B\n", ["One line wrapped.", "A", "B"]),
        ("Never:\n- push to main\n- skip CI\n", ["Never: push to main; skip CI"]),
        ("**Never**\n- push.\n- skip CI.\n", ["**Never** — push; skip CI."]),
        ("Run:\n- lint:\n  - a\n  - b\n- test\n", ["Run: (lint: a; b); test"]),
        ("## What not to do\n### Data\n- Drop it\n", ["What not to do > Data: Drop it"]),
        ("## Only when releasing\n- Tag\n## Style\n- Tabs\n", ["Only when releasing: Tag", "Tabs"]),
        ("## Don't\n- push\n## Layout\n- src\n", ["Don't: push", "src"]),
        ("- Tests\n  - are slow\n", ["Tests — are slow"]),
        ("Build with:\n```sh\nmake all\n```\n", ["Build with: `make all`"]),
        ("| Dir | Holds |\n|-|-|\n| src | code |\n", ["Dir: src; Holds: code"]),
        ("<!-- hidden -->\n\n@AGENTS.md\n\n---\nSeen <!-- not this -->\n", ["Seen"]),
        ("• One\n• Two\n", ["One", "Two"]),
        ("---\nglobs: *.ts\n---\nUse tabs\n", ["Use tabs (applies to *.ts)"]),
        ("---\nglobs:\nalwaysApply: true\n---\nUse tabs\n", ["Use tabs"]),
    ],
)
def test_each_statement_becomes_one_memory_that_stands_alone(text, expected):
    assert summaries(text) == expected


def test_our_own_contract_is_not_imported_with_its_markers_or_without(tmp_path):
    assert summaries(contract_block(tmp_path / "CLAUDE.md").add("Mine.\n")) == ["Mine."]
    assert summaries(agent_contract()) == []


def test_rules_are_constraints_and_each_memory_knows_its_line():
    found = read_markdown("# Shop\nIt sells hats.\n\n- Never push\n- [ ] Ship\n", "a.md").memories
    assert [(place, memory.type) for place, memory in found] == [
        ("line 2", "note"),
        ("line 4", "constraint"),
        ("line 5", "plan"),
    ]


def test_a_paragraph_too_long_for_a_summary_is_kept_whole_in_the_detail():
    [(_, memory)] = read_markdown("word " * 1000 + "end", "a.md").memories
    assert memory.detail.endswith("word end")


@pytest.mark.parametrize(
    "text",
    ["Do **not** push", "_Never_ push", "Logs are **not** for keys", "# What not to do\n- Push"],
)
def test_a_prohibition_is_a_rule_however_it_is_stressed(text):
    [(_, memory)] = read_markdown(text, "a.md").memories
    assert memory.type == "constraint"
    assert memory.summary.endswith(text.split("- ")[-1])


def test_each_part_of_a_long_list_has_the_lead_in():
    found = summaries("Never:\n" + "".join(f"- touch table {n} by hand\n" for n in range(60)))
    assert 1 < len(found) < 5
    assert all(summary.startswith("Never: touch") for summary in found)
    assert sum(summary.count("by hand") for summary in found) == 60
