"""One-time sign-in codes. They live only in the process that printed them."""

import secrets
import time
from collections.abc import Callable

from memwarden.project.caller import Caller
from memwarden.text.canonical import sha256

LINK_MINUTES = 60


class Links:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._waiting: dict[str, tuple[Caller, float]] = {}

    def issue(self, caller: Caller) -> str:
        """Whoever opens it acts as `caller`, and so gets no authority that the issuer lacks."""
        code = secrets.token_hex(24)
        self._waiting[sha256(code)] = (caller, self._clock() + 60 * LINK_MINUTES)
        return code

    def redeem(self, code: str) -> Caller | None:
        caller, deadline = self._waiting.pop(sha256(code), (None, 0))
        return caller if self._clock() < deadline else None
