"""What the operator chooses when starting a server. Light to import, for the command line."""

from dataclasses import dataclass

from memwarden.enforcement import limits


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8377
    names: tuple[str, ...] = ()
    """Host names that clients use for this server, beside the loopback ones."""
    requests_a_minute: int = 6000
    """For each token. 0 sets no limit."""
    body_bytes: int = limits.MESSAGE_BYTES
