"""What a server tells a remote caller about its own checkout."""

from memwarden.call import Call
from memwarden.evidence.checkout import commit_of
from memwarden.store.models import Json
from memwarden.tools.registry import status_section


def checkout(call: Call) -> Json:
    return {"commit": commit_of(call.project), "commands": call.commands_allowed}


@status_section
def _served_commit(call: Call) -> Json:
    return checkout(call) if call.caller.channel == "http" else {}
