import json

from hypothesis import given
from hypothesis import strategies as st

from memwarden.memory.recall.budget import fit
from memwarden.text.display import estimate_tokens


def test_text_and_data_both_keep_within_max_tokens_and_say_what_was_cut(workspace):
    agent = workspace.agent()
    for number in range(6):
        agent.note(
            f"Cache rule {number} " + '"引用" ' * 40 * number, detail="line\n" * 900 * number
        )

    @given(st.integers(120, 4000))
    def ask(max_tokens):
        result = agent.ok("memory_query", query="cache rule", max_tokens=max_tokens)
        assert estimate_tokens(result.text) <= max_tokens
        assert estimate_tokens(json.dumps(result.data, ensure_ascii=False)) <= max_tokens
        assert result["cut"]["omitted"] == 6 - len(result["memories"])
        assert result["cut"]["shortened"] == sum("cut" in m for m in result["memories"])
        assert "Cut to fit max_tokens" in result.text

    ask()


def test_a_long_detail_does_not_starve_later_summaries():
    first, second = fit(
        [{"id": "a", "summary": "A", "detail": "x" * 9000}, {"id": "b"}], 100
    ).memories
    assert (first["cut"], first["detail"][-2:], second) == ("detail", "x…", {"id": "b"})


def test_the_best_hit_is_shortened_rather_than_left_out():
    (only,) = fit([{"id": "a", "summary": "word " * 800}], 50).memories
    assert (only["cut"], only["summary"][:9]) == ("summary", "word word")


def test_the_sides_of_a_conflict_go_together():
    sides = [{"id": a, "summary": "x" * 100, "conflicts": [{"id": b}]} for a, b in ("bc", "cb")]
    fitted = fit([{"id": "a", "summary": "A"}, *sides], 70)
    assert ([m["id"] for m in fitted.memories], fitted.omitted) == (["a"], 2)
