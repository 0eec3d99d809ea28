"""OLD: forwards until their users have switched."""

from memwarden.call import Call


def require_accepted(call: Call, command: str) -> object:  # OLD
    return call.accepted_checks.require(command)


def remember_first_sight(call: Call) -> None:  # OLD
    call.bases.remember()


def changed_files(call: Call) -> list[str]:  # OLD
    return call.accepted_files.changed()
