"""Keep secrets out of what is stored, and oversized input out of the ledger."""

from collections.abc import Iterator, Mapping
from itertools import islice

from memwarden.enforcement import Gate, limits
from memwarden.enforcement.modes import no_secrets
from memwarden.text.secrets import find_secret, redact

_DEPTH = 8
_ITEMS = 1000
_PAYLOAD_CHARS = 4 * limits.DETAIL_BYTES
# Text is redacted a little past where it is cut, so that a cut never leaves half a secret.
_OVERLAP = 16 * limits.KIB


def refuse_secrets(gate: Gate, arguments: object) -> None:
    gate.enforce(no_secrets(filter(None, map(find_secret, _strings(arguments)))))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)


class Recordable:
    """Copies values for one payload: redacted, and cut to a bounded size."""

    def __init__(self) -> None:
        self._room = _PAYLOAD_CHARS

    def copy(self, value: object, depth: int = 0) -> object:
        self._room -= 8
        if value is None or isinstance(value, bool) or _is_plain_number(value):
            return value
        if depth > _DEPTH or self._room <= 0:
            return "…"
        if isinstance(value, Mapping):
            items = islice(value.items(), _ITEMS)
            return {self._text(str(key)): self.copy(item, depth + 1) for key, item in items}
        if isinstance(value, list | tuple):
            return [self.copy(item, depth + 1) for item in value[:_ITEMS]]
        return self._text("(a huge number)" if isinstance(value, int) else str(value))

    def _text(self, text: str) -> str:
        room = max(0, min(self._room, limits.DETAIL_BYTES))
        # A lone surrogate is spelt out, or it would break each later reader of the ledger.
        kept = redact(text[: room + _OVERLAP])[:room].encode(errors="backslashreplace").decode()
        self._room -= len(kept)
        return kept if len(text) <= room else f"{kept}… ({len(text)} characters)"


def _is_plain_number(value: object) -> bool:
    """Not NaN, infinite or too long for JSON readers."""
    return isinstance(value, int | float) and -1e300 < value < 1e300
