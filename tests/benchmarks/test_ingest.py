from datetime import datetime

from memwarden.benchmarks.ingest import run
from memwarden.memory.ingest.extract import extract
from tests.support.scripted_model import ScriptedModel


def test_an_item_must_be_whole_in_one_claim_and_a_claim_without_one_is_junk():
    score = run.Score()
    score.add(["gateway + 80", "cache + Redis"], ["The gateway is on 8080.", "Redis is the cache."])
    assert (score.missed, score.junk) == (["gateway + 80"], ["The gateway is on 8080."])


def test_the_rules_meet_both_targets_on_thirty_conversations():
    score = run.Score()
    for conversation in (c for name in run.SETS for c in run.conversations(name)):
        at = conversation.get("occurred_at")
        found = extract(conversation["text"], at and datetime.fromisoformat(at))
        score.add(conversation["keep"], [claim.text for claim in found.claims])
    assert score.conversations == 30
    assert score.kept_share >= run.LEAST_KEPT
    assert score.junk_share <= run.MOST_JUNK


def test_the_report_names_the_judges_prompt(workspace, monkeypatch):
    one = [{"text": "The port is 80.\nMy train was late.", "keep": ["port + 80"]}]
    monkeypatch.setattr(run, "conversations", lambda name: one)
    with ScriptedModel({"claims": [{"draft": 1, "text": "The port is 80."}]}, 500) as model:
        workspace.trust(model.policy())
        report = workspace.cli("bench", "ingest", "--judge")
    assert report.exit_code == 1
    assert "extract v1" in report.output
    assert "no answer in 1 " in report.output
