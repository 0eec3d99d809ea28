"""Which policy is in force: the project's, once the operator has trusted it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from memwarden.enforcement import Blocked, limits
from memwarden.enforcement.failures import PolicyInvalid
from memwarden.project.files import private_folder, write_atomically
from memwarden.project.layout import POLICY_FILE, Project
from memwarden.project.policy import Policy, parse_policy
from memwarden.text.canonical import sha256

_parsed = lru_cache(maxsize=16)(parse_policy)
_DEFAULT = Policy()


@dataclass(frozen=True)
class PolicyInForce:
    policy: Policy
    state: Literal["none", "trusted", "untrusted", "broken", "missing"]
    note: str = ""
    """Why the project's file is not the one in force, if it is not."""


def read_policy_file(project: Project) -> bytes | None:
    path = project.policy_path
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            return stream.read(limits.POLICY_BYTES + 1)
    except OSError as error:
        reason = f"{POLICY_FILE} cannot be read: {error.strerror}."
        raise PolicyInvalid(reason) from error


@lru_cache(maxsize=16)
def _fingerprint(raw: bytes) -> str:
    """Of the meaning, so that comments and line endings need no new trust."""
    return sha256(_parsed(raw).model_dump_json(exclude_defaults=True))


class TrustedPolicies:
    """Kept in the user's state folder, where no checkout can supply them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._last = folder / "last.toml"

    def trust(self, raw: bytes) -> None:
        private_folder(self._folder)
        write_atomically(self._folder / f"{_fingerprint(raw)}.toml", raw)
        write_atomically(self._last, raw)

    def is_trusted(self, raw: bytes) -> bool:
        try:
            return (self._folder / f"{_fingerprint(raw)}.toml").exists()
        except Blocked:
            return False

    def versions(self) -> list[bytes]:
        return [path.read_bytes() for path in sorted(self._folder.glob("*.toml"))]

    def last(self) -> bytes | None:
        return self._last.read_bytes() if self._last.exists() else None

    def in_force(self, project: Project) -> PolicyInForce:
        state: Literal["untrusted", "broken", "missing"]
        try:
            raw = read_policy_file(project)
            if raw is None:
                state, cause = "missing", f"{POLICY_FILE} is missing."
            else:
                policy = _parsed(raw)
                if self.is_trusted(raw):
                    return PolicyInForce(policy, "trusted")
                state = "untrusted"
                cause = f"{POLICY_FILE} is not trusted: the person must run `memwarden trust`."
        except Blocked as broken:
            state, cause = "broken", f"{broken.refusal.reason.rstrip('.')}."
        if (last := self.last()) is not None:
            note = f"{cause} The last trusted policy is in force."
            return PolicyInForce(_parsed(last), state, note)
        if state == "missing":
            return PolicyInForce(_DEFAULT, "none")
        return PolicyInForce(_DEFAULT, state, f"{cause} The default policy is in force.")
