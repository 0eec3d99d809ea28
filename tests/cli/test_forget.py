from tests.support.traces import files_holding


def test_the_operator_sees_a_preview_and_nothing_goes_without_a_yes(workspace):
    workspace.operator.note("Zebulon likes tea")
    for more, code in (((), 1), (("--preview",), 0)):
        result = workspace.cli("forget", "--purge", "Zebulon", *more, operator=True)
        assert (result.exit_code, "Zebulon likes tea" in result.output) == (code, True)
    assert workspace.agent().recall()


def test_a_purge_saves_a_receipt_and_its_preview_leaves_no_trace(workspace, tmp_path):
    workspace.operator.note("Zebulon likes tea")
    file = tmp_path / "receipt.json"
    words = ("forget", "--purge", "everything about Zebulon", "--yes", "--receipt", file)
    assert f"Receipt: saved to {file}" in workspace.cli(*words, operator=True).output
    assert workspace.cli("audit", "receipt", file).exit_code == 0
    assert files_holding(workspace, "Zebulon") == []


def test_an_agent_needs_a_mode(workspace):
    note = workspace.agent().note("Lunch is at noon")
    assert workspace.cli("forget", note).exit_code == 1
    assert workspace.cli_json("forget", note, "--mode", "GUARDED")["forgotten"] == [note]


def test_wrong_usage_exits_2(workspace):
    assert workspace.cli("forget").exit_code == 2
    assert workspace.cli("forget", "lunch", "--receipt", "r.json").exit_code == 2
