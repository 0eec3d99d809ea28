from memwarden.benchmarks.adapters import Hit
from memwarden.benchmarks.rot.run import judge, run, script


def test_the_script_is_seeded_and_can_leave_out_its_updates():
    assert script(1) == script(1) != script(2)
    topics = [turn.topic for turn in script(1, contradictions=False) if turn.topic]
    assert len(topics) == len(set(topics))


def test_an_old_value_must_name_a_later_one():
    values = {"old": "A", "new": "B"}
    disputed = Hit("old", outdated=True)
    assert judge([Hit("new"), disputed], values, "B") == (True, True)
    assert judge([Hit("new"), Hit("old")], values, "B") == (True, False)
    assert judge([disputed, Hit("new")], values, "B") == (False, True)
    assert judge([], values, "B") == (False, True)


def test_conflict_handling_keeps_recall_from_rotting():
    scores = run(seed=1, turns=60)
    assert scores["on"].both > scores["off"].both + 0.2
    assert scores["on, ingested"].both >= scores["on"].both
