"""One spelling for each value that gets stored, hashed or signed."""

import hashlib
import json
import secrets
from datetime import UTC, datetime

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)


def canonical_json(value: object) -> str:
    # A lone surrogate becomes its JSON escape, which every database can store.
    return _ENCODER.encode(value).encode(errors="backslashreplace").decode()


def sha256(data: str | bytes) -> str:
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return hashlib.sha256(raw).hexdigest()


def short_hash(*parts: object) -> str:
    """A stable name for `parts` that does not show them."""
    return sha256(canonical_json(parts))[:16]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


def new_salt() -> str:
    return secrets.token_hex(16)


def timestamp(moment: datetime) -> str:
    """Fixed-width UTC, so that text order is time order. A naive time is taken as UTC."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
