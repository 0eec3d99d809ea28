TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_each_note_in_a_folder_is_ingested_and_one_with_a_secret_is_named(workspace):
    workspace.write(
        {
            "notes/2025-03-01.md": "The billing service stores invoices in PostgreSQL.\n",
            "notes/keys.txt": f"The deploy token is {TOKEN}.\n",
            "notes/empty.md": "",
        }
    )
    command = ("import", workspace.root / "notes", "--yes")
    report = workspace.cli_json(*command, operator=True)
    assert [fault["place"] for fault in report["skipped"]] == ["notes/keys.txt"]
    workspace.cli_json(*command, operator=True)
    [memory] = workspace.operator.recall()
    assert (memory["source"], memory["status"]) == ("notes/2025-03-01.md", "unverified")
