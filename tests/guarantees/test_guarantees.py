"""One property test for each guarantee in docs/guarantees.md, under its name there."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwarden.enforcement import Code, Mode, Needs, Rights, Role
from memwarden.enforcement.modes import admission
from memwarden.tools import table
from memwarden.tools.contract import LISTED, NoArguments
from memwarden.tools.declaration import Tool

ARGUMENT_NAMES = sorted({name for tool in LISTED for name in tool.arguments.model_fields})
LIKELY = ["fact", "note", "STRICT", "purge", "release", "started", "m_1", "t_1", "../x", "*"]

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(LIKELY),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@st.composite
def calls(draw):
    """Mostly a real tool with its own argument names, and sometimes anything at all."""
    tool = draw(st.sampled_from(LISTED))
    names = st.sampled_from(list(tool.arguments.model_fields) or ARGUMENT_NAMES)
    plausible = st.dictionaries(names, st.sampled_from(LIKELY) | values, max_size=3)
    return draw(st.just(tool.name) | st.just(tool.name) | st.text()), draw(plausible | values)


all_needs = st.builds(Needs, st.none() | st.sampled_from(Mode), st.booleans())
agents_rights = st.builds(
    Rights,
    st.just(Role.AGENT),
    st.none() | st.sampled_from(Mode),
    st.sampled_from(Mode),
    st.booleans(),
)


@pytest.fixture
def agent(workspace):
    workspace.commit({"TASKS.md": "- [ ] Do the work\n", "config.toml": "port = 8080\n"})
    return workspace.agent()


def make(agent, call):
    return agent.warden.call(*call, caller=agent.caller)


@given(calls())
def test_one_outcome_one_entry(workspace, agent, call):
    last = workspace.sql("SELECT max(entry) FROM ledger")[0][0]
    result = make(agent, call)
    assert result.code is not Code.INTERNAL_ERROR
    assert [(line["entry"], line["outcome"]) for line in workspace.log(after=last)] == [
        (result.entry, result.outcome)
    ]


@given(calls())
def test_default_deny(agent, call):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memwarden.tools.call.admission", lambda needs, rights: 1 / 0)
        assert not make(agent, call).allowed
    with pytest.raises(TypeError, match="declares no rule"):
        Tool("lawless", NoArguments, None)


@given(calls())
def test_a_block_changes_nothing(workspace, agent, call):
    def state():
        return workspace.sql("SELECT * FROM memories"), (workspace.root / "TASKS.md").read_bytes()

    before = state()
    assert make(agent, call).allowed or state() == before


@given(st.integers(1, 65535), st.integers(1, 65535))
def test_verified_means_it_holds_now(workspace, agent, stated, later):
    workspace.write({"config.toml": f"port = {stated}\n"})
    evidence = [{"type": "grep_hit", "content": r"port = \d+::config.toml"}]
    fact = agent.note(f"The port is {stated}.", type="fact", evidence=evidence)
    workspace.write({"config.toml": f"# moved\nport = {later}\n"})
    status = agent.ok("memory_explain", id=fact)["memory"]["status"]
    assert status == ("verified" if later == stated else "stale")


@given(
    st.sampled_from(["not", "only", "still", "never", "at most", "unlike"]), st.integers(1, 65535)
)
def test_verified_means_the_whole_sentence_was_proved(workspace, agent, word, port):
    workspace.write({"config.toml": f"port = {port}\n"})
    evidence = [{"type": "lines", "content": "config.toml:1"}]
    sentence = f"The port is {word} {port}."
    result = agent("memory_write", type="fact", summary=sentence, evidence=evidence)
    assert not result.allowed or result["memory"]["status"] == "cited"


@given(st.uuids(), st.sampled_from(["verified", "confirmed"]), st.sampled_from(["key", "id"]))
def test_rank_is_respected(workspace, agent, unique, rank, by):
    key = f"{unique}-{workspace.log()[-1]['entry']}"
    evidence = [{"type": "value_equals", "content": "config.toml::port::8080"}]
    author = agent if rank == "verified" else workspace.operator
    old = author.note("The port is 8080.", type="fact", evidence=evidence, key=key)
    aim = {"key": key} if by == "key" else {"supersedes": old}
    assert agent("memory_write", type="note", summary="It is 1", **aim).code is Code.OUTRANKED
    assert agent.ok("memory_explain", id=old)["memory"]["status"] == rank


@given(all_needs, agents_rights, values)
def test_an_agent_cannot_widen_its_authority(agent, needs, rights, arguments):
    if needs.operator or (needs.mode and not rights.ceiling.covers(needs.mode)):
        assert list(admission(needs, replace(rights, mode=Mode.STRICT, queried=True)))
    for name, handler in table.HANDLERS.items():
        if handler.tool.needs.operator:
            assert make(agent, (name, arguments)).code is Code.OPERATOR_ONLY


@given(st.sampled_from(["summary", "detail", "type", "author", "key", "created_at"]), st.text("ab"))
def test_a_change_round_the_gate_is_a_violation(workspace, agent, column, value):
    note = agent.note("Deploys go out on Tuesdays")
    workspace.sql(f"UPDATE memories SET {column} = ? WHERE id = ?", value, note)
    first, second = agent("memory_explain", id=note), agent("memory_explain", id=note)
    assert [found["code"] for found in first["violations"]] == ["ROW_EDITED"]
    assert (first.code, "violations" in second.data) == (Code.NOT_FOUND, False)


@given(calls(), st.sampled_from(["blocked", "review"]))
def test_the_gate_never_traps(agent, call, way_out):
    result = make(agent, call)
    assert result.allowed or (result["remedy"] and result["remedy"] in result.text)
    agent.ok("memory_set_mode", mode="STRICT")
    tasks = agent.ok("task_list")["tasks"]
    agent.ok("task_update", task_id=tasks[0]["id"], status=way_out, note="Stuck")
