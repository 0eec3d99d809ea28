"""Read a text file as people really save it, and write it back the same way."""

import codecs
from dataclasses import dataclass

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@dataclass(frozen=True)
class Decoded:
    """`text` keeps its line endings, so `encode(text)` gives the original bytes."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def newline(self) -> str:
        if "\r\n" in self.text:
            return "\r\n"
        return "\r" if "\r" in self.text and "\n" not in self.text else "\n"

    def encode(self, text: str) -> bytes:
        """Raises UnicodeEncodeError if a legacy encoding cannot hold `text`."""
        return self.mark + text.encode(self.encoding)


def decode(raw: bytes) -> Decoded:
    """Raises UnicodeDecodeError if the file declares an encoding and then breaks it."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return Decoded(raw[len(mark) :].decode(encoding), encoding, mark)
    for encoding in (*_unmarked_utf16(raw), "utf-8", "cp1252"):
        try:
            return Decoded(raw.decode(encoding), encoding)
        except UnicodeDecodeError:
            continue
    return Decoded(raw.decode("latin-1"), "latin-1")


def _unmarked_utf16(raw: bytes) -> tuple[str, ...]:
    sample = raw[:4096]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 8 < len(sample) or min(even, odd) * 4 >= max(even, odd):
        return ()
    return ("utf-16-be",) if even > odd else ("utf-16-le",)
