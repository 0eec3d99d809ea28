"""Find the session in which the agent behind a hook declared its mode."""

from dataclasses import replace
from typing import Literal

from memwarden.call import Call
from memwarden.hooks.state import HookedSession, hooked_session
from memwarden.store.sessions import last_declared

Matching = Literal["sure", "likely", "doubtful"]
"""How far the client lets the server tell which session is calling it."""


def as_the_agent(call: Call, matching: Matching) -> Call:
    """Its own session if that has a mode; else, so that nobody is trapped, the last declared."""
    began_at = hooked_session(call).began_at
    if call.session.mode is not None:
        return call
    other = last_declared(call.read.connection, call.site.worktree)
    if other is None:
        return call
    if matching != "doubtful" and call.read.record(HookedSession, other.id) is not None:
        return call  # that is another agent's
    if matching == "sure" and (other.declared_at or "") < began_at:
        return call
    call.pending.note(mode_from_session=other.id)
    return replace(call, session=other)
