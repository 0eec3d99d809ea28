"""Say what became of a line that a pattern no longer matches."""

import re
from difflib import SequenceMatcher

from memwarden.evidence.files.search import UNCOMMITTED
from memwarden.evidence.files.sources import Source, Sources, Unproven
from memwarden.evidence.files.statements import LINE_CHARS

_CANDIDATES = 200
_SIMILAR = 0.5


def describe_drift(sources: Sources, content: str, observed: str) -> str:
    """A sentence to add to the failure, or nothing if no line resembles the old one."""
    try:
        source = sources.read(sources.locate(content.rpartition("::")[2]))
    except Unproven:
        return ""
    key = ("drift", source.path, source.digest, observed)
    line = sources.cache.get(key, lambda: _successor(source, observed))
    return f" It now says {source.quote(line)}" if line else ""


def _successor(source: Source, observed: str) -> int | None:
    place = re.escape(source.path)
    found = re.match(rf"{place}:(\d+): (.*?)(?:; {place}:|$)", observed.replace(UNCOMMITTED, ""))
    if found is None or source.is_binary:
        return None
    was_at, old = int(found[1]), found[2]
    names = re.findall(r"[^\W\d]{2,}", old)[:3]
    related = [n for n, line in enumerate(source.lines, 1) if any(name in line for name in names)]
    nearest = sorted(related, key=lambda n: abs(n - was_at))[:_CANDIDATES]

    def likeness(number: int) -> float:
        return SequenceMatcher(None, old, source.lines[number - 1].strip()[:LINE_CHARS]).ratio()

    best = max(nearest, key=likeness, default=None)
    return best if best and _SIMILAR <= likeness(best) < 1 else None
