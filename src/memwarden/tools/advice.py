"""What `doctor` would have the person change, though nothing is broken."""

from collections.abc import Iterator

from memwarden.call import Call
from memwarden.enforcement import Blocked
from memwarden.project.diagnosis import Diagnosis
from memwarden.project.layout import POLICY_FILE
from memwarden.project.policy import Policy

# The keys for which `init` writes another value than their absence means.
_RECOMMENDED = {
    ("tasks", "unproven"): ("done", "a change that breaks no test is done without a person"),
    ("tasks", "flagged"): ("review", "a completion with a flag waits for a person"),
}
_TRUST = "then run `memwarden trust`."


def advise(call: Call) -> Iterator[Diagnosis]:
    if call.in_force.state == "trusted":
        yield from _lacking_keys(call.policy)
    try:
        warnings = call.tasks.warnings(call.tasks.read().tasks)
    except Blocked:
        return  # the check of the task file says why
    fix = f"Correct the check line, or allow its command in {POLICY_FILE} and {_TRUST}"
    yield from (Diagnosis("task check", "warning", warning, fix) for warning in warnings)


def _lacking_keys(policy: Policy) -> Iterator[Diagnosis]:
    for (section, key), (value, effect) in _RECOMMENDED.items():
        if key not in getattr(policy, section).model_fields_set:
            now = getattr(getattr(policy, section), key)
            yield Diagnosis(
                f"{section}.{key}",
                "warning",
                f'{POLICY_FILE} does not set it, which means "{now}". With "{value}", {effect}.',
                f'Add `{key} = "{value}"` under [{section}], or "{now}" to keep that, {_TRUST}',
            )
