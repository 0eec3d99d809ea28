"""memory_set_mode."""

from memwarden.call import Apply, Call
from memwarden.enforcement import Code
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tools.contract import MEMORY_SET_MODE, SetModeArguments
from memwarden.tools.registry import handles


@handles(MEMORY_SET_MODE, lambda fields: f"The mode is {fields['mode']}.")
def memory_set_mode(call: Call, args: SetModeArguments) -> Apply:
    if not call.ceiling.covers(args.mode):
        call.gate.refuse(
            Code.MODE_ABOVE_CEILING,
            f"{args.mode} is above the ceiling, which is {call.ceiling}.",
            f"Declare {call.ceiling} or lower, and tell the person what you cannot do in it.",
        )

    def apply(change: Change) -> Json:
        change.session.mode, change.session.declared_at = args.mode, call.at
        return {"mode": args.mode.value}

    return apply
