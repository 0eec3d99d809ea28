"""One call in progress."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from memwarden.call.site import Site
from memwarden.enforcement import Code, Gate, Mode, Needs, Rights
from memwarden.enforcement.modes import admission
from memwarden.ledger.change import Change, Pending
from memwarden.ledger.reader import Reader
from memwarden.project.caller import Caller
from memwarden.project.layout import Project
from memwarden.project.policy import Policy
from memwarden.project.trust import PolicyInForce
from memwarden.store.models import Json
from memwarden.store.sessions import Session
from memwarden.text.canonical import short_hash, timestamp

T = TypeVar("T")

Apply = Callable[[Change], Json]
"""A handler's second half. It runs in the write transaction, and returns the result's fields."""


@dataclass(kw_only=True)
class Basics:
    site: Site
    caller: Caller
    gate: Gate
    now: datetime
    in_force: PolicyInForce
    session: Session
    read: Reader
    asked: object = None
    """The tool and its arguments, as they came."""
    pending: Pending
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def project(self) -> Project:
        return self.site.project

    @property
    def policy(self) -> Policy:
        return self.in_force.policy

    @property
    def policy_note(self) -> str:
        return self.in_force.note

    @cached_property
    def at(self) -> str:
        """`now` as it is stored."""
        return timestamp(self.now)

    @cached_property
    def identity(self) -> str:
        """The same when a session makes the same call again."""
        return short_hash(self.caller.session, self.asked)

    @property
    def ceiling(self) -> Mode:
        return self.policy.modes.ceiling.capped_at(self.caller.ceiling)

    @property
    def mode(self) -> Mode | None:
        """The declared mode, lowered if the ceiling has come down since."""
        declared = self.session.mode
        if declared is None or Code.MODE_ABOVE_CEILING in self.gate.waived:
            return declared
        return declared.capped_at(self.ceiling)

    @property
    def commands_allowed(self) -> bool:
        return self.caller.channel != "http" or self.policy.serve.commands

    @property
    def rights(self) -> Rights:
        return Rights(self.caller.role, self.mode, self.ceiling, self.session.queried)

    def require(self, needs: Needs) -> None:
        self.gate.enforce(admission(needs, self.rights))

    def progress(self, message: str) -> None:
        if self.caller.progress:
            self.caller.progress(message)

    def shared(self, kind: type[T]) -> T:
        return self.site.shared(kind)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something at most once in this call."""
        if key not in self._memo:
            self._memo[key] = compute()
        value: T = self._memo[key]
        return value
