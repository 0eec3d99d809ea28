import pytest

from memwarden.enforcement.turns import Ran, Seen, new_failures, verdict

GREEN = Ran(True)


def red(names="", passes="", **more):
    return Ran(False, frozenset(names), passes=frozenset(passes), **more)


@pytest.mark.parametrize(
    ("now", "before", "new"),
    [
        (GREEN, red("a"), None),
        (red("a"), GREEN, ["a"]),
        (red(), GREEN, []),
        (red(), red(), None),
        (red("a"), red("ab"), None),
        (red("b"), red("a"), ["b"]),
        (red(unnamed=3), red(unnamed=2), []),
        (red(unnamed=2), red(unnamed=2), None),
        # Mending a file that did not load brings to light tests that had never run.
        (red("ab"), red("f", hid_tests=True), None),
        (red("ab"), red("f", passes="b", hid_tests=True), ["b"]),
    ],
)
def test_which_failures_are_new(now, before, new):
    assert new_failures(now, before) == new


@pytest.mark.parametrize(
    ("seen", "times", "ending", "code"),
    [
        (Seen(""), 0, "unverified", None),
        (Seen("", GREEN), 0, "passed", None),
        (Seen("", GREEN), 1, "mended", None),
        (Seen("", GREEN, flaky=red("a")), 0, "flaky", None),
        (Seen("", red("a"), GREEN), 1, "sent_back", "CHECK_FAILED"),
        (Seen("", red("a"), GREEN), 2, "failing", "CHECK_FAILED"),
        (Seen("", red("a"), red("a")), 0, "failing", None),
        (Seen("", red("a"), red("a")), 1, "mended", None),
        (Seen("", red("a"), None), 1, "failing", None),
        (Seen("", GREEN, weakened="a"), 0, "sent_back", "CHECK_CHANGED"),
        (Seen("", red(), GREEN, weakened="a"), 0, "sent_back", "CHECK_CHANGED"),
        (Seen("", red("b"), GREEN, weakened="a"), 0, "sent_back", "CHECK_FAILED"),
    ],
)
def test_how_a_turn_ends(seen, times, ending, code):
    found = verdict(seen, times_sent_back=times)
    assert (found.ending, found.fault and found.fault.code) == (ending, code)
