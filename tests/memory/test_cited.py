import json

import pytest

from memwarden.text.display import estimate_tokens
from tests.evidence.test_citations import RETRY
from tests.support.scripted_model import ScriptedModel

BACKS_OFF = "fetch sleeps longer after each failed attempt."
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def agent(workspace):
    workspace.commit({"net.py": RETRY, "app.py": "PORT = 8080\n"})
    return workspace.agent()


def write(client, summary=BACKS_OFF, lines="net.py:2-5", **more):
    evidence = [{"type": "lines", "content": lines}]
    return client(
        "memory_write", **{"type": "fact", "summary": summary, "evidence": evidence} | more
    )


def served(agent):
    (memory,) = agent.recall()
    return memory


def renew(client):
    return client("memory_revise", id=served(client)["id"], action="renew")


def test_an_unproved_fact_is_a_cited_claim_and_the_reply_says_so_first(workspace, agent):
    result = write(agent)
    assert result.text.split("\n")[1] == result["warning"]
    assert result["warning"].startswith("Not verified")
    assert "would be verified" in result["warning"]
    memory = served(agent)
    assert (memory["type"], memory["status"]) == ("claim", "cited")
    text = "\n".join(RETRY.split("\n")[1:5])
    cited = {"path": "net.py", "start": 2, "end": 5, "text": text, "within": ["fetch"]}
    assert memory["citations"] == [cited]
    for words in (["query", "fetch"], ["explain", memory["id"]]):
        assert '  cites "net.py:2-5" in "fetch":\n  |    for att' in workspace.cli(*words).output


@pytest.mark.parametrize("kind", ["claim", "note", "constraint"])
def test_only_a_fact_is_verified(workspace, agent, kind):
    memory = write(agent, "The port is 8080.", "app.py:1", type=kind)["memory"]
    assert (memory["type"], memory["status"]) == (kind, "cited")
    assert (memory["id"] in workspace.cli("review", operator=True).output) == (kind == "constraint")


def test_a_note_whose_evidence_fails_is_stored_with_a_warning(agent):
    result = write(agent, lines="gone.py:1", type="note")
    assert result["memory"]["status"] == "unverified"
    assert "gone.py:1" in result["warning"]


def test_cited_ranks_between_verified_and_unverified(agent):
    assert write(agent, key="retry").allowed
    assert agent("memory_write", type="note", summary="No retry.", key="retry").code == "OUTRANKED"
    assert write(agent, "The port is 8080.", "app.py:1", key="retry")["superseded"]
    assert write(agent, key="retry").code == "OUTRANKED"


def test_a_corrected_reading_does_not_come_back_when_its_correction_is_stale(workspace, agent):
    write(agent, "fetch makes four attempts.", "net.py:2", key="retry")
    write(agent, key="retry")
    workspace.write({"net.py": RETRY.replace("2 * attempt", "2")})
    assert (served(agent)["summary"], served(agent)["status"]) == (BACKS_OFF, "stale")


@pytest.mark.parametrize("steps", [(), ("add",), ("add", "commit"), ("add", "commit", "again")])
def test_a_citation_follows_its_file(workspace, agent, steps):
    write(agent)
    write(agent, "The port is 8080.", "app.py:1")
    (workspace.root / "net.py").unlink()
    (workspace.root / "app.py").rename(workspace.root / "main.py")
    assert {memory["status"] for memory in agent.recall()} == {"verified", "stale"}
    workspace.write({"lib/http.py": "import time\n" + RETRY})
    if "add" in steps:
        workspace.git("add", "-A")
    if "commit" in steps:
        workspace.commit()
    if "again" in steps:
        workspace.git("mv", "lib/http.py", "lib/client.py")
        for _ in range(3):
            workspace.commit()
    found = [
        (m["status"], m["citations"][0]["path"], m["citations"][0]["start"]) for m in agent.recall()
    ]
    path = "lib/client.py" if "again" in steps else "lib/http.py"
    assert found == [("verified", "main.py", 1), ("cited", path, 3)]


def test_a_new_file_that_shares_a_line_is_no_rename(workspace, agent):
    write(agent, "The port is 8080.", "app.py:1")
    (workspace.root / "app.py").unlink()
    workspace.write({"fixture.py": "A = 1\nB = 2\nPORT = 8080\n"})
    assert served(agent)["changed"] == "app.py does not exist."


def test_a_file_outside_a_sparse_checkout_is_not_deleted(workspace, agent):
    workspace.commit({"web/conf.py": "PORT = 9000\n", "api/a.py": ""})
    write(agent, "The port is 9000.", "web/conf.py:1")
    workspace.git("sparse-checkout", "set", "api")
    assert served(agent)["status"] == "cited"
    assert "outside the sparse checkout" in served(agent)["observed"]
    workspace.git("sparse-checkout", "disable")
    assert served(agent)["status"] == "verified"


def test_changed_lines_are_stale_until_they_are_renewed(workspace, agent):
    write(agent)
    workspace.write({"net.py": "\n" + RETRY.replace("2 * attempt", "3 * attempt")})
    stale = served(agent)
    assert stale["status"] == "stale"
    assert "-        sleep(2 * attempt)\n+        sleep(3 * attempt)" in stale["changed"]
    memory = renew(agent)["memory"]
    assert (memory["id"], memory["status"]) == (stale["id"], "cited")
    assert memory["citations"] == stale["citations"] == served(agent)["citations"]
    workspace.write({"net.py": "import httpx\n"})
    assert renew(agent).code == "EVIDENCE_FAILED"


def test_renewing_verifies_nothing_that_is_not_proved(workspace, agent):
    write(agent, "The port is 8080.", "app.py:1")
    workspace.write({"app.py": "PORT = 9090\n"})
    assert not renew(agent).allowed
    workspace.write({"app.py": "PORT = env('PORT', 8080)\n"})
    result = renew(agent)
    assert (result["memory"]["type"], result["memory"]["status"]) == ("claim", "cited")
    assert result["warning"].startswith("Not verified")


def test_only_the_operator_renews_a_confirmed_memory(workspace, agent):
    write(workspace.operator)
    workspace.write({"net.py": RETRY.replace("2 * attempt", "3 * attempt")})
    assert renew(agent).code == "OPERATOR_ONLY"
    assert "changed" in served(agent)
    assert "changed" not in renew(workspace.operator)["memory"]


@pytest.mark.parametrize("budget", [200, 260, 500, 700])
def test_a_short_budget_cuts_the_code_and_keeps_its_place(workspace, agent, budget):
    workspace.commit(
        {"long.py": "def fetch():\n" + "".join(f"    s{n}()\n" for n in range(59)) * 3}
    )
    write(agent, "fetch takes its steps in order.", "long.py:1-60", detail="Why. " * 300)
    result = agent.ok("memory_query", query="fetch", max_tokens=budget)
    (cited,) = result["memories"][0]["citations"]
    assert (cited["path"], cited["start"], cited["end"]) == ("long.py", 1, 60)
    assert cited["text"].endswith("s58()") == (budget >= 500)
    assert max(map(estimate_tokens, (result.text, json.dumps(result.data)))) <= budget


def test_cited_text_is_redacted_and_a_purge_erases_it(workspace, agent):
    workspace.commit({"net.py": RETRY.replace('"json"', f'"{TOKEN}", "owner": "ada@quill.test"')})
    assert "[redacted GitHub token]" in write(agent).text
    assert agent.ok("memory_forget", how="purge", about="ada@quill.test")["forgotten"]
    kept = b"".join(path.read_bytes() for path in workspace.warden.project.state_dir.glob("store*"))
    assert not any(text.encode() in kept for text in (TOKEN, "quill", "sleep(2"))


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"contradicts": True, "why": "It waits."}, "contested"),
        ({"contradicts": False}, "cited"),
        (500, "cited"),
    ],
)
def test_the_judge_may_contest_and_never_verifies(workspace, agent, reply, status):
    with ScriptedModel(reply) as model:
        workspace.trust(model.policy())
        assert write(agent, "The port is 8080.", "app.py:1")["memory"]["status"] == "verified"
        assert write(agent)["memory"]["status"] == agent.recall()[0]["status"] == status
    assert [question["sentence"] for question in model.questions] == [BACKS_OFF]


@pytest.mark.parametrize("times", [12, 70])
def test_repeats_take_one_place_in_recall(workspace, agent, times):
    signed, cut = "Release tags are signed by the on-call engineer", "Releases are cut from main"
    for summary in [signed, *[cut] * times]:
        agent.note(summary)
    for _ in range(2):
        for query in ("how are releases cut", "release", ""):
            found = [memory["summary"] for memory in agent.recall(query)]
            assert [summary for summary in found if cut in summary] == [cut]
            assert signed in found or "cut" in query
        assert workspace.cli("sleep", operator=True).exit_code == 0


def test_a_rule_whose_name_is_gone_is_stale_and_still_the_operators(workspace, agent):
    workspace.commit({"AGENTS.md": "- Always make requests through `net.py`.\n"})
    assert workspace.cli("import", "--yes", operator=True).exit_code == 0
    assert served(agent)["citations"][0]["path"] == "net.py"
    (workspace.root / "net.py").unlink()
    rule = served(agent)
    assert (rule["status"], "net.py" in rule["changed"]) == ("stale", True)
    assert agent("memory_forget", how="release", ids=[rule["id"]]).code == "OPERATOR_ONLY"
    assert renew(agent).code == "OPERATOR_ONLY"
    assert renew(workspace.operator)["memory"]["status"] == "confirmed"
