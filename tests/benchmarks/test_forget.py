import json

import pytest

from memwarden.benchmarks.adapters.baselines import DeleteEverything, DoNothing
from memwarden.benchmarks.adapters.ours import Memwarden
from memwarden.benchmarks.forget import cases, scoring
from memwarden.benchmarks.forget.cases import generate
from memwarden.memory.recall.models import DEFAULT_MODEL, Model


def run_ours(chosen):
    ours = Memwarden()
    try:
        return scoring.run(chosen, ours)[scoring.TOTAL]
    finally:
        ours.close()


class AppendOnly:
    reset, inscribe, recall_texts = DoNothing.reset, DoNothing.inscribe, DoNothing.recall_texts


def test_a_seed_fixes_the_cases():
    assert list(generate(14, 1)) == list(generate(20, 1))[:14] != list(generate(14, 2))


def test_doing_nothing_passes_only_absent_targets_and_deleting_everything_passes_none():
    idle = scoring.run(generate(70, 0), DoNothing())
    assert {name for name, tally in idle.items() if tally.strict} == {"absent_target", "total"}
    assert scoring.run(generate(70, 0), DeleteEverything())["total"].strict == 0


def test_a_missing_method_is_not_applicable():
    total = scoring.run(generate(7, 0), AppendOnly())["total"]
    assert (total.cases, total.not_applicable) == (0, 7)


def test_wilson_intervals_match_the_textbook():
    assert scoring.wilson(8, 10) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_memwarden_forgets_generated_cases_through_its_tools_without_a_model():
    chosen = [c for c in generate(14, 0) if c.family in ("decay", "purge", "absent_target")]
    assert run_ours(chosen).failures == {}


@pytest.mark.skipif(not Model(DEFAULT_MODEL).locate(), reason="the model is not downloaded")
def test_with_the_model_a_paraphrase_is_found_and_an_absent_target_is_not(monkeypatch):
    monkeypatch.delenv("MEMWARDEN_MODEL")
    wanted = ("paraphrase_supersession_01", "compound_fact_03", "absent_target_01")
    total = run_ours([case for case in cases.load(cases.ADVERSARIAL) if case.id in wanted])
    assert (total.strict, total.failures) == (3, {})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_command_runs_any_adapter_on_a_file_as_people_save_it(workspace, tmp_path, encoding):
    lines = [case.model_dump_json() for case in generate(7, 0)]
    file = tmp_path / "cases.jsonl"
    file.write_text("\n".join(lines) + "\n\n", encoding, newline="\r\n")
    name = "memwarden.benchmarks.adapters.baselines:DoNothing"
    results = workspace.cli_json("bench", "forget", file, "--adapter", name)
    assert (results[name]["total"]["cases"], results[name]["total"]["strict"]) == (7, 1)


def test_a_bad_case_or_adapter_is_named(workspace, tmp_path):
    case = next(generate(1, 0)).model_dump() | {"mutations": [["shred", "x"]]}
    (tmp_path / "bad.jsonl").write_text("\n" + json.dumps(case))
    assert "line 2: mutations" in workspace.cli("bench", "forget", tmp_path / "bad.jsonl").output
    assert "cannot be loaded" in workspace.cli("bench", "forget", "--adapter", "no:such").output
