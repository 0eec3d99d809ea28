import pytest

from memwarden.enforcement import Blocked, Code, Gate, Mode, Needs, Refusal, Rights, Role
from memwarden.enforcement.modes import admission, declaration, no_secrets

PASSIVE, GUARDED, STRICT = Mode


def agent(mode=None, ceiling=STRICT, queried=True):
    return Rights(Role.AGENT, mode, ceiling, queried)


@pytest.mark.parametrize(
    ("refusals", "codes"),
    [
        (admission(Needs(), agent(queried=False)), ""),
        (admission(Needs(GUARDED), agent(STRICT)), ""),
        (admission(Needs(STRICT, operator=True), Rights(Role.OPERATOR, None, PASSIVE, False)), ""),
        (admission(Needs(operator=True), agent(STRICT)), "OPERATOR_ONLY"),
        (admission(Needs(GUARDED), agent()), "MODE_UNDECLARED"),
        (admission(Needs(STRICT), agent(GUARDED)), "MODE_TOO_LOW"),
        (admission(Needs(STRICT), agent(GUARDED, GUARDED)), "MODE_ABOVE_CEILING MODE_TOO_LOW"),
        (admission(Needs(GUARDED), agent(GUARDED, queried=False)), "QUERY_REQUIRED"),
        (declaration(GUARDED, GUARDED), ""),
        (declaration(STRICT, GUARDED), "MODE_ABOVE_CEILING"),
        (no_secrets([]), ""),
        (no_secrets(["private key"]), "SECRET_DETECTED"),
    ],
)
def test_rules(refusals, codes):
    assert [refusal.code for refusal in refusals] == codes.split()


def test_the_gate_ends_a_call_with_the_first_refusal_that_is_not_waived():
    refusals = [Refusal(Code.HEDGED, "First."), Refusal(Code.OUTRANKED, "Second.")]
    Gate(frozenset({Code.HEDGED, Code.OUTRANKED})).enforce(refusals)
    with pytest.raises(Blocked) as blocked:
        Gate(frozenset({Code.HEDGED})).enforce(refusals)
    assert blocked.value.refusal == Refusal(Code.OUTRANKED, "Second.", Code.OUTRANKED.remedy)
