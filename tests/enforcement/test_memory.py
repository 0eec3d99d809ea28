from dataclasses import replace

import pytest

from memwarden.enforcement import Code, Mode, Rights, Role
from memwarden.enforcement import memory as rules
from memwarden.enforcement.memory import Standing, Target, Vitals

GUARDED = Rights(Role.AGENT, Mode.GUARDED, Mode.STRICT, queried=True)
STRICT = replace(GUARDED, mode=Mode.STRICT)
OPERATOR = Rights(Role.OPERATOR, None, Mode.STRICT, queried=False)

NOTE, FACT = Target("m_1", "note"), Target("m_1", "fact")
CONFIRMED, RELEASED = replace(NOTE, confirmed=True), replace(NOTE, state="released")
EXPIRED = replace(NOTE, has_expiry=True, expired=True)
WELL = Vitals(live=2, recalled=("m_1",), score=0.9, delta=2)

WRONG, OUTRANKED, THEIRS = Code.WRONG_STATE, Code.OUTRANKED, Code.OPERATOR_ONLY


def restoring(memory, rights, by_operator=False, key_holder=None):
    return rules.restoring(memory, rights, changed_by_operator=by_operator, key_holder=key_holder)


CASES = {
    "supersede an expired one": (rules.superseding(EXPIRED), None),
    "supersede a released one": (rules.superseding(RELEASED), WRONG),
    "replace an equal": (rules.replacing(Standing.CITED, {"m_1": Standing.CITED}), None),
    "replace a better": (rules.replacing(Standing.CITED, {"m_1": Standing.VERIFIED}), OUTRANKED),
    "say-so over stale": (rules.replacing(Standing.UNVERIFIED, {"m_1": Standing.STALE}), OUTRANKED),
    "promote a note": (rules.promoting(NOTE, STRICT), None),
    "promote a released one": (rules.promoting(RELEASED, OPERATOR), WRONG),
    "promote a confirmed one": (rules.promoting(CONFIRMED, STRICT), OUTRANKED),
    "the operator promotes their own": (rules.promoting(CONFIRMED, OPERATOR), None),
    "promote a decision": (rules.promoting(Target("m_1", "decision"), STRICT), Code.NEEDS_REVIEW),
    "renew an expired one": (rules.renewing(EXPIRED, STRICT), WRONG),
    "renew a confirmed one": (rules.renewing(CONFIRMED, STRICT), THEIRS),
    "its lines stand": (rules.citing_again("m_1"), None),
    "its lines are gone": (rules.citing_again("m_1", gone="a.py is gone"), Code.EVIDENCE_FAILED),
    "it cites nothing": (rules.citing_again("m_1", cites=False), WRONG),
    "it no longer holds": (rules.citing_again("m_1", holds=False), Code.EVIDENCE_FAILED),
    "it changed meanwhile": (rules.storing_renewal(NOTE, STRICT, changed_meanwhile=True), WRONG),
    "attack a confirmed one": (rules.arguing(CONFIRMED), None),
    "attack an expired one": (rules.arguing(EXPIRED), WRONG),
    "another as the reason": (rules.giving_as_reason("m_1", "m_2"), None),
    "itself as the reason": (rules.giving_as_reason("m_1", "m_1"), Code.INVALID_ARGUMENTS),
    "withdraw twice": (rules.withdrawing("e_1", OPERATOR, retracted=True, operators=False), WRONG),
    "withdraw theirs": (rules.withdrawing("e_1", STRICT, retracted=False, operators=True), THEIRS),
    "retract a note": (rules.retracting(NOTE, Standing.CITED, GUARDED), None),
    "retract a stale fact": (rules.retracting(FACT, Standing.STALE, GUARDED), Code.MODE_TOO_LOW),
    "retract it in STRICT": (rules.retracting(FACT, Standing.STALE, STRICT), None),
    "retract a verified fact": (rules.retracting(FACT, Standing.VERIFIED, STRICT), OUTRANKED),
    "retract a confirmed one": (rules.retracting(CONFIRMED, Standing.CONFIRMED, STRICT), THEIRS),
    "the operator retracts": (rules.retracting(FACT, Standing.VERIFIED, OPERATOR), None),
    "keep both": (rules.keeping_both(NOTE, has_rival=True), None),
    "keep both of one": (rules.keeping_both(NOTE, has_rival=False), WRONG),
    "release a note": (rules.releasing(NOTE, GUARDED), None),
    "release a fact": (rules.releasing(FACT, GUARDED), Code.MODE_TOO_LOW),
    "release it again": (rules.releasing(RELEASED, STRICT), WRONG),
    "release a confirmed one": (rules.releasing(CONFIRMED, STRICT), THEIRS),
    "restore a released one": (restoring(RELEASED, GUARDED), None),
    "restore a live one": (restoring(NOTE, GUARDED), WRONG),
    "restore what the operator hid": (restoring(RELEASED, STRICT, by_operator=True), THEIRS),
    "restore what merely expired": (restoring(EXPIRED, STRICT, by_operator=True), None),
    "restore under a taken key": (restoring(RELEASED, OPERATOR, key_holder="m_2"), WRONG),
    "pin a confirmed one": (rules.pinning(CONFIRMED, GUARDED), None),
    "pin it past its expiry": (rules.pinning(replace(CONFIRMED, has_expiry=True), STRICT), THEIRS),
    "pin an expired one": (rules.pinning(EXPIRED, STRICT), WRONG),
    "unpin a fact": (rules.unpinning(FACT, GUARDED), None),
    "let it expire": (rules.unpinning(replace(FACT, has_expiry=True), GUARDED), Code.MODE_TOO_LOW),
    "purge in GUARDED": (rules.asking_to_purge(GUARDED), Code.MODE_TOO_LOW),
    "purge what is free": (rules.purging([], "p_1"), None),
    "purge what is not": (rules.purging(["the verified memory m_1"], "p_1"), Code.NEEDS_REVIEW),
    "import a secret": (rules.importing("token"), Code.SECRET_DETECTED),
    "import over an equal": (rules.taking_key(Standing.CITED, {"m_1": Standing.CITED}), None),
    "import over a better": (rules.taking_key(Standing.STALE, {"m_1": Standing.CITED}), OUTRANKED),
    "two sleepers": (rules.starting_sleep(another_cycle=True), WRONG),
    "a harmless cycle": (rules.finishing_sleep(WELL, WELL), None),
    "a memory lost": (rules.finishing_sleep(WELL, replace(WELL, live=1)), WRONG),
    "a memory not found": (rules.finishing_sleep(WELL, replace(WELL, recalled=())), WRONG),
    "health falls": (rules.finishing_sleep(WELL, replace(WELL, score=0.8)), WRONG),
    "nothing to undo": (rules.undoing_sleep(has_cycle=False), WRONG),
    "confirm a released one": (rules.settling_rule(RELEASED), WRONG),
    "settle twice": (rules.settling_conflict("c_1", is_open=False), WRONG),
}
FIRST = {name: ([r.code for r in refusals][:1], code) for name, (refusals, code) in CASES.items()}


@pytest.mark.parametrize(("found", "code"), FIRST.values(), ids=FIRST)
def test_the_first_refusal(found, code):
    assert found == ([code] if code else [])


@pytest.mark.parametrize(
    ("confirmed", "holds", "proved", "word"),
    [
        (True, False, False, "confirmed"),
        (False, True, True, "verified"),
        (False, True, False, "cited"),
        (False, False, True, "stale"),
        (False, None, False, "unverified"),
    ],
)
def test_rank(confirmed, holds, proved, word):
    assert rules.rank(confirmed=confirmed, holds=holds, proved=proved).word == word


def test_a_purge_leaves_what_carries_authority_to_the_operator():
    standings = {"m_1": Standing.CITED, "m_2": Standing.VERIFIED, "m_3": None}
    protected = rules.operators_to_erase(standings, [7], [("task", "t_1")])
    [refusal] = rules.purging(protected, "p_1")
    assert refusal.reason == (
        "This purge reaches the altered row m_3, the verified memory m_2, the VIOLATION in entry 7 "
        "and 1 more, so it waits as p_1. Nothing was erased."
    )
