import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwarden.benchmarks.beliefs.pairs import PAIR_SETS, score_pairs
from memwarden.memory.beliefs.detect.contradiction import contradiction

WORDS = st.sampled_from(
    [
        "the",
        "we",
        "is",
        "are",
        "not",
        "now",
        "from",
        "to",
        "with",
        "instead",
        "of",
        "moved",
        "uses",
        "Redis",
        "MySQL",
        "5",
        "$",
        "%",
        "3.11",
        "ms",
        ",",
        ";",
        ":",
        "`x`",
        "-",
        "every",
        "day",
        "prefer",
        "over",
        "by",
        "owned",
        "was",
        "removed",
        "a",
        "port",
        "東京",
        "é",
        "_",
        ".",
        "/",
        "10am",
        "and",
        "before",
        "after",
    ]
)
SENTENCES = st.lists(WORDS, max_size=12).map(" ".join)


@pytest.mark.parametrize("name", PAIR_SETS)
def test_precision_and_recall_reach_their_targets(name):
    score = score_pairs(PAIR_SETS[name])
    assert score.precision >= 0.8
    assert score.recall >= 0.7


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Staging listens on port 80", "Production listens on port 443"),
        ("The CLI supports Linux", "The CLI supports macOS"),
        ("The timeout is 60 seconds", "The timeout is 1 minute"),
        ("The public API is enabled", "The private API is enabled"),
        ("Ana: I use vim as my editor", "Ben: I use emacs as my editor"),
        ("Sam: Sounds great!", "Sam: Looks great! See you at 5."),
        ("Is the port 9090?", "The port is 8080"),
    ],
)
def test_look_alikes_and_chat_are_not_conflicts(one, other):
    assert contradiction(one, other) is None


@given(st.one_of(SENTENCES, st.text()), st.one_of(SENTENCES, st.text()))
def test_any_two_texts_get_an_answer(one, other):
    assert contradiction(one, other) != ""
