import json

import pytest

from memwarden.ledger.keys import Keys
from memwarden.ledger.receipts import Receipt
from tests.support.workspace import Workspace


def flipped(text):
    return ("1" if text[0] == "0" else "0") + text[1:]


CORRUPTIONS = {
    "another format": lambda r: r | {"format": "memwarden receipt 2"},
    "another store": lambda r: r | {"store": flipped(r["store"])},
    "another entry": lambda r: r | {"entry": r["entry"] - 1},
    "an entry as text": lambda r: r | {"entry": str(r["entry"])},
    "another entry hash": lambda r: r | {"entry_hash": flipped(r["entry_hash"])},
    "backdated": lambda r: r | {"at": "2001" + r["at"][4:]},
    "a memory added": lambda r: r | {"memories": [*r["memories"], "m_0"]},
    "a memory dropped": lambda r: r | {"memories": []},
    "a payload added": lambda r: r | {"payloads": [*r["payloads"], 1]},
    "another signer": lambda r: r | {"signer": flipped(r["signer"])},
    "a flipped signature": lambda r: r | {"signature": flipped(r["signature"])},
    "a cut signature": lambda r: r | {"signature": r["signature"][:-2]},
    "no signature": lambda r: {k: v for k, v in r.items() if k != "signature"},
    "a field added": lambda r: r | {"note": "and everything else"},
    "not an object": lambda r: [r],
}


@pytest.fixture
def receipt(workspace):
    agent = workspace.agent()
    agent.note("Zebulon likes tea")
    return agent.ok("memory_forget", how="purge", about="Zebulon")["receipt"]


def audit(workspace, receipt, *options, encoding="utf-8"):
    file = workspace.root.parent / "receipt.json"
    file.write_text(json.dumps(receipt, indent=1), encoding, newline="\r\n")
    return workspace.cli("audit", "receipt", file, *options)


def signed(receipt, keys):
    changed = receipt | {"signer": keys.public}
    return changed | {"signature": keys.sign(Receipt(**changed).message)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_receipt_holds_no_text_and_verifies_against_the_store(workspace, receipt, encoding):
    assert "zebulon" not in json.dumps(receipt).lower()
    result = audit(workspace, receipt, encoding=encoding)
    assert (result.exit_code, "still gone" in result.output) == (0, True)


def test_elsewhere_a_receipt_verifies_with_the_public_key_alone(
    workspace, receipt, tmp_path, monkeypatch
):
    monkeypatch.setenv("MEMWARDEN_HOME", str(tmp_path / "stranger"))
    assert audit(workspace, receipt, "--offline", "--key", receipt["signer"]).exit_code == 0
    assert audit(workspace, receipt, "--offline", "--key", "00" * 32).exit_code == 1
    assert "pass --key" in audit(workspace, receipt, "--offline").output
    assert not (tmp_path / "stranger").exists()


def test_every_corruption_is_rejected_offline(workspace, receipt):
    codes = {
        label: audit(workspace, corrupt(receipt), "--offline").exit_code
        for label, corrupt in CORRUPTIONS.items()
    }
    assert codes == dict.fromkeys(CORRUPTIONS, 1)


def test_a_receipt_signed_again_by_a_stranger_is_rejected(workspace, receipt, tmp_path):
    assert "not known" in audit(workspace, signed(receipt, Keys(tmp_path / "other"))).output


@pytest.mark.parametrize("label", ["a memory added", "another entry", "another store"])
def test_the_store_rejects_a_false_receipt_even_with_the_right_key(workspace, receipt, label):
    false = signed(CORRUPTIONS[label](receipt), Keys(workspace.warden.home))
    assert audit(workspace, false).exit_code == 1


def test_a_payload_that_came_back_fails_the_receipt(workspace, receipt):
    workspace.sql("UPDATE payloads SET body = '{}' WHERE entry = ?", receipt["payloads"][0])
    assert "in the store again" in audit(workspace, receipt).output


def test_checking_a_receipt_in_a_folder_without_a_store_creates_none(receipt, tmp_path):
    with Workspace(tmp_path / "elsewhere") as elsewhere:
        assert "No store was checked" in audit(elsewhere, receipt).output
        assert not elsewhere.warden.project.store_path.exists()
