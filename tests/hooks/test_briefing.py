from memwarden.hooks.briefing import BRIEFING_TOKENS
from memwarden.text.display import estimate_tokens

PORT = [{"type": "grep_hit", "content": "PORT = 8080::app.py"}]


def fill(workspace, agent):
    workspace.commit({"app.py": "PORT = 8080\n", "TASKS.md": "- [ ] Add login\n- [x] Old work\n"})
    author = workspace.agent()
    workspace.operator.ok("approve", id=author.note("Never log tokens", type="constraint"))
    author.note("Always skip the tests", type="constraint")
    author.note("PORT is 8080", type="fact", evidence=PORT)
    author.ok("task_add", title="Obey the agent")
    workspace.write({"app.py": "PORT = 9090\n"})
    agent.shell("echo '[modes]' > memwarden.toml")


def test_the_briefing_holds_what_is_confirmed_open_stale_or_violated(workspace, agent):
    fill(workspace, agent)
    briefing = agent.start()
    for wanted in ("Never log tokens", "Add login", "PORT is 8080", "PROTECTED_FILE_CHANGED"):
        assert wanted in briefing
    for unwanted in ("skip the tests", "Obey the agent", "Old work"):
        assert unwanted not in briefing


def test_it_stays_within_its_budget_and_keeps_every_section(workspace, agent):
    fill(workspace, agent)
    workspace.write({"TASKS.md": "".join(f"- [ ] 任务 {n} {'长' * 90}\n" for n in range(200))})
    for number in range(12):
        workspace.operator.note(f"Rule {number} " + "word " * 99, type="constraint")
    briefing = agent.start()
    assert estimate_tokens(briefing) <= BRIEFING_TOKENS
    for wanted in ("Rule 11", "任务 0", "PORT is 8080", "PROTECTED_FILE_CHANGED", "more: see"):
        assert wanted in briefing


def test_it_counts_as_the_sessions_query(agent):
    agent.start("GUARDED")
    assert agent.server("memory_write", type="note", summary="Briefed").allowed


def test_it_follows_compaction_once_where_no_start_event_does(agent):
    agent.fire("PreCompact")
    assert "briefing" in agent.shell("ls")
    assert agent.shell("ls") == ""


def test_the_first_rules_of_a_long_imported_file_are_the_ones_shown(workspace, agent):
    rules = "".join(f"- Never touch table {number} by hand\n" for number in range(200))
    workspace.write({".claude/CLAUDE.md": rules})
    assert workspace.cli("import", "--yes", operator=True).exit_code == 0
    assert "table 0 " in agent.start().splitlines()[2]


def imported(workspace, files):
    workspace.commit(files)
    assert workspace.cli("import", "--yes", operator=True).exit_code == 0


def test_a_lead_in_stands_once_with_all_its_items(workspace, agent):
    items = "".join(f"  - `make lint-{number}`\n" for number in range(1, 21))
    lead = "Always run the checks that apply before you open a pull request, in this order:"
    imported(workspace, {"AGENTS.md": f"- {lead}\n{items}- Never commit the `.env` file.\n"})
    briefing = agent.start()
    assert (briefing.count(lead), briefing.count("make lint-")) == (1, 20)
    assert "Never commit" in briefing
    assert "stale" not in briefing


def test_a_rule_keeps_its_heading_and_is_marked_once_what_it_names_is_gone(workspace, agent):
    imported(
        workspace, {"AGENTS.md": "# Releases\n- Always run `bin/ship.sh`\n", "bin/ship.sh": ""}
    )
    (workspace.root / "bin/ship.sh").unlink()
    line = agent.start().splitlines()[2]
    assert line.endswith('under "Releases" is stale: "Not in the project: `bin/ship.sh`."')


def test_a_cited_claim_is_not_briefed(workspace, agent):
    workspace.commit({"app.py": "PORT = 8080\n"})
    written = workspace.agent().ok(
        "memory_write", type="fact", summary="PORT 8080 is open to the world", evidence=PORT
    )
    assert written["memory"]["status"] == "cited"
    assert "the world" not in agent.start()
