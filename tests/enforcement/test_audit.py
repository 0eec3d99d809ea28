import pytest

from memwarden.enforcement import audit


def head(entry, last_entry, stored_hash):
    return audit.against_head(entry, "abc", last_entry=last_entry, stored_hash=stored_hash)


@pytest.mark.parametrize(
    ("refusals", "codes"),
    [
        (audit.changing_memory("m_1", held_back=False), ""),
        (audit.changing_memory("m_1", held_back=True), "NEEDS_REVIEW"),
        (audit.reviewing_signer(approved=True), ""),
        (audit.reviewing_signer(approved=False), "WRONG_STATE"),
        (audit.reviewing_policy("p.toml", approved=True), ""),
        (audit.reviewing_policy("p.toml", approved=False), "WRONG_STATE"),
        (audit.trusting_policy("p.toml", shown=None, current="a"), ""),
        (audit.trusting_policy("p.toml", shown="a", current="a"), ""),
        (audit.trusting_policy("p.toml", shown="b", current="a"), "WRONG_STATE"),
        (audit.limiting_token(for_operator=True, has_ceiling=False), ""),
        (audit.limiting_token(for_operator=False, has_ceiling=True), ""),
        (audit.limiting_token(for_operator=True, has_ceiling=True), "INVALID_ARGUMENTS"),
        (audit.creating_token("ci", taken=False), ""),
        (audit.creating_token("ci", taken=True), "WRONG_STATE"),
        (audit.copying_store("db", copied_already=False, has_memories=False), ""),
        (audit.copying_store("db", copied_already=False, has_memories=True), "WRONG_STATE"),
        (audit.copying_store("db", copied_already=True, has_memories=True), "WRONG_STATE"),
    ],
)
def test_rules(refusals, codes):
    assert [refusal.code for refusal in refusals] == codes.split()


# A stored violation's id is made from its fingerprint, so these must never change.
@pytest.mark.parametrize(
    ("finding", "code", "fingerprint", "entries"),
    [
        (audit.unexpected_row("task:t", "d", should_exist=True), "ROW_EDITED", "task:t:d", None),
        (audit.unexpected_row("task:t", "d", should_exist=False), "ROW_INSERTED", "task:t:d", None),
        (audit.missing_row("task:t", 7), "ROW_DELETED", "task:t:7", None),
        (audit.broken_ledger(3, 5), "LEDGER_BROKEN", "ledger:3", (3, 5)),
        (head(9, 6, None), "STORE_ROLLED_BACK", "rollback:abc", (7, 9)),
        (head(9, 9, "other"), "LEDGER_BROKEN", "ledger:9", (9, 9)),
        (head(9, 12, None), "LEDGER_BROKEN", "ledger:9", (9, 9)),
    ],
)
def test_findings(finding, code, fingerprint, entries):
    assert (finding.code, finding.fingerprint, finding.entries) == (code, fingerprint, entries)


@pytest.mark.parametrize("last_entry", [9, 12])
def test_a_head_may_lag_the_store(last_entry):
    assert head(9, last_entry, "abc") is None
