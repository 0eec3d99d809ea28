import pytest

from memwarden.enforcement import Code, Mode, Rights, Role
from memwarden.enforcement import hooks as rules
from memwarden.enforcement.hooks import ChangedFile, HookSettings, Protected, Target

BY_HAND = ChangedFile("a.json", "/p/a.json", 7.0)
WITH_GIT = ChangedFile("a.json", "/p/a.json", 7.0, used_git=True)
SOME, NONE, OFF = HookSettings(("x",)), HookSettings(), HookSettings(("x",), switched_off=True)
CHANGED = [Code.PROTECTED_FILE_CHANGED]


def codes(found):
    return [each.code for each in found]


@pytest.mark.parametrize(
    ("kind", "in_conflict", "remedy"),
    [
        (Protected.STORE, False, "memory_write"),
        (Protected.TRUST, False, "Tell the person"),
        (Protected.POLICY, True, "Tell the person"),
        (Protected.SETTINGS, False, "Tell the person"),
        (Protected.TASK_FILE, False, "task_add"),
    ],
)
def test_a_protected_file_is_refused_with_what_to_do_instead(kind, in_conflict, remedy):
    (refusal,) = rules.protected_files([Target("f", kind, in_conflict)])
    assert refusal.code is Code.PROTECTED_FILE
    assert remedy in refusal.remedy


def test_a_conflicted_task_file_may_be_edited():
    assert not codes(rules.protected_files([Target("f", Protected.TASK_FILE, in_conflict=True)]))


@pytest.mark.parametrize(
    ("name", "unread", "remedies"),
    [
        (None, False, []),
        (None, True, ["Split"]),
        ("hook", False, ["To"]),
        ("approve", True, ["Ask"]),
    ],
)
def test_operator_commands(name, unread, remedies):
    refusals = list(rules.operator_command(name, partly_unread=unread))
    assert [refusal.remedy.split()[0] for refusal in refusals] == remedies
    assert set(codes(refusals)) <= {Code.OPERATOR_ONLY}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [(None, [Code.MODE_UNDECLARED]), (Mode.PASSIVE, [Code.MODE_TOO_LOW]), (Mode.GUARDED, [])],
)
def test_an_edit_needs_guarded_but_no_query(mode, expected):
    assert codes(rules.edit_mode(Rights(Role.AGENT, mode, Mode.STRICT, queried=False))) == expected


@pytest.mark.parametrize(
    ("approved", "broken", "expected"),
    [(False, False, [Code.NO_TASK_AUTHORITY]), (True, False, []), (False, True, [])],
)
def test_an_edit_needs_an_approved_task(approved, broken, expected):
    found = rules.edit_authority(has_approved_task=approved, task_file_broken=broken)
    assert codes(found) == expected


@pytest.mark.parametrize(
    ("tasks", "times", "refused"),
    [([], 0, False), (["t_1"], 0, True), (["t_1"], 1, True), (["t_1"], 2, False)],
)
def test_an_agent_is_sent_back_twice(tasks, times, refused):
    assert codes(rules.tasks_left_started(tasks, times)) == [Code.TASK_LEFT_STARTED] * refused


@pytest.mark.parametrize(
    ("file", "digest", "absent", "expected"),
    [
        (BY_HAND, "known", {}, []),
        (WITH_GIT, "new", {"absent_from_checkout": True}, CHANGED),
        (BY_HAND, "", {}, CHANGED),
        (BY_HAND, "", {"absent_from_checkout": True}, []),
        (BY_HAND, "", {"absent_from_head": True}, CHANGED),
        (WITH_GIT, "", {"absent_from_head": True}, []),
    ],
)
def test_a_changed_policy(file, digest, absent, expected):
    assert codes(rules.policy_changed(file, digest, ["known", "", None], **absent)) == expected


@pytest.mark.parametrize(
    ("file", "now", "committed", "checked_out", "expected"),
    [
        (BY_HAND, SOME, [], [], CHANGED),
        (BY_HAND, SOME, [SOME], [], []),
        (BY_HAND, NONE, [NONE], [], CHANGED),
        (BY_HAND, OFF, [OFF], [], CHANGED),
        (WITH_GIT, NONE, [NONE], [], []),
        (BY_HAND, NONE, [], [NONE], []),
    ],
)
def test_weakened_settings(file, now, committed, checked_out, expected):
    assert codes(rules.settings_weakened(file, now, committed, checked_out)) == expected


def test_fingerprints_stay_as_stores_hold_them():
    (settings,) = rules.settings_weakened(BY_HAND, NONE, [], [])
    assert settings.fingerprint == "/p/a.json:HookSettings(entries=(), switched_off=False):7.0"
    tick = rules.tick_forged("t_1", "TASKS.md", "w", None)
    assert (tick.code, tick.fingerprint) == (Code.TICK_FORGED, "tick:w:t_1:None")


@pytest.mark.parametrize(("entries", "expected"), [(0, CHANGED), (1, [])])
def test_a_store_without_entries_was_deleted(entries, expected):
    assert codes(rules.store_deleted(entries)) == expected
