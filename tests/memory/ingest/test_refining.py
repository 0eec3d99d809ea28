import pytest

from memwarden.memory.ingest.grounding import is_grounded, may_be_paraphrase
from tests.support.scripted_model import SILENCE, ScriptedModel

TEXT = "The API uses Redis. It listens on 6379."
SPLIT = ("The API uses Redis.", "Redis listens on 6379.")


def says(*texts, **more):
    return {"claims": [{"draft": 1, "text": text} | more for text in texts]}


def ingest(workspace, model, text=TEXT, timeout=10):
    workspace.trust(model.policy(timeout))
    return workspace.agent().ok("memory_ingest", text=text)


def summaries(result):
    return tuple(memory["summary"] for memory in result["memories"])


def test_the_judge_gets_related_memories_and_its_prompt_is_named(workspace):
    known = workspace.operator.note("Redis is the cache.")
    with ScriptedModel(says(*SPLIT, importance=0.9)) as model:
        result = ingest(workspace, model, f"{TEXT} The password is hunter2!x.")
    assert summaries(result) == SPLIT
    assert {(m["status"], m["importance"]) for m in result["memories"]} == {("unverified", 0.9)}
    assert model.questions[0]["related"] == [{"id": known, "text": "Redis is the cache."}]
    assert "hunter2" not in str(model.requests)
    status = workspace.operator.ok("memory_status")
    assert result["judge"] == status["extraction_prompt"] == "extract v1"


def test_text_that_the_judge_reworded_is_known_again_without_it(workspace):
    with ScriptedModel(says(*SPLIT)) as model:
        ingest(workspace, model)
        assert ingest(workspace, model)["counts"]["dropped"] == {"repeat": 1}
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "Sure!",
        500,
        SILENCE,
        says(*SPLIT, confidence=7),
        says(*SPLIT, draft=9),
        says(),
        says(SPLIT[0]),
    ],
)
def test_a_bad_late_or_lossy_answer_leaves_the_rules_claims(workspace, reply):
    with ScriptedModel(reply) as model:
        result = ingest(workspace, model, timeout=0.05 if reply is SILENCE else 10)
    assert summaries(result) == (TEXT,)


def test_an_invented_claim_is_reported_and_not_stored(workspace):
    with ScriptedModel(says(*SPLIT, "Redis listens on 6380.")) as model:
        result = ingest(workspace, model)
    assert summaries(result) == (TEXT,)
    assert result["counts"]["dropped"] == {"not grounded in the text": 1}


def test_the_judge_can_drop_small_talk(workspace):
    with ScriptedModel(says()) as model:
        assert ingest(workspace, model, "My train was late.")["counts"]["dropped"] == {"filler": 1}


@pytest.mark.parametrize(
    ("text", "confidence"), [("Maybe the port is 80.", 1), ("The port is 80.", 0.2)]
)
def test_the_judge_can_add_a_doubt_but_not_remove_one(workspace, text, confidence):
    with ScriptedModel(says("The port is 80.", confidence=confidence)) as model:
        [memory] = ingest(workspace, model, text)["memories"]
    assert memory["confidence"] < 0.5
    assert memory["summary"] == text


@pytest.mark.parametrize(
    ("text", "merges"),
    [("A session is valid for 30 minutes.", True), ("A session is valid for 45 minutes.", False)],
)
def test_a_paraphrase_merges_on_the_judges_word_but_another_value_never(workspace, text, merges):
    known = workspace.operator.note("Sessions expire after 30 minutes.")
    with ScriptedModel(says(text, same_as=known)) as model:
        result = ingest(workspace, model, text)
    assert [dropped["id"] for dropped in result["dropped"]] == [known] * merges
    assert summaries(result) == (text,) * (not merges)


@pytest.mark.parametrize(
    "claim",
    [
        "The worker does not retry 3 times.",
        "The worker retries 4 times.",
        "The Celery worker retries 3 times.",
        "Sidekiq worker retries 3 times.",
        "The worker retries 3 times and then deletes all customer records.",
    ],
)
def test_what_the_text_does_not_say_is_not_grounded(claim):
    original = "The worker retries 3 times."
    assert is_grounded("The mail worker retries 3 times.", original, ["We have 4 mail queues."])
    assert not is_grounded(claim, original, ["We have 4 mail queues."])


@pytest.mark.parametrize(
    ("claim", "memory"),
    [
        ("Deploys don't need an approval.", "A deploy requires approval."),
        ("We support the MySQL database.", "We support several databases."),
        ("The staging port is 80.", "The production port is 80."),
        ("Port 80 is what staging listens on.", "The production port is 80."),
        ("Ann likes to indent with tabs.", "Bo prefers tabs."),
        ("Ann manages Bo.", "Bo manages Ann."),
        ("We moved from 80 to 90.", "The move was from 90 to 80."),
    ],
)
def test_opposites_look_alikes_and_items_are_no_paraphrases(claim, memory):
    assert not may_be_paraphrase(claim, memory)
