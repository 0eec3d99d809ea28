"""What hooks have told an agent of its memory, and the words in which they tell it."""

from collections.abc import Collection
from typing import ClassVar

from memwarden.ledger.reader import Reader
from memwarden.memory.present import NOTICE, render
from memwarden.memory.recall.budget import fit
from memwarden.store.models import Json, Record
from memwarden.text.canonical import short_hash
from memwarden.text.display import estimate_tokens

BROUGHT_TOKENS = 400
# Ids and quotes cost a real tokenizer more than `estimate_tokens` charges.
_ROOM = BROUGHT_TOKENS * 9 // 10
_DIFF_CHARS = 500
_REMEMBERED = 1000


class Told(Record):
    """What one context holds already: a session's, or that of one of its subagents."""

    kind: ClassVar[str] = "hook_told"
    memories: list[str] = []
    files: list[str] = []
    """Hashes of the paths whose memories it was given."""

    @classmethod
    def nothing(cls, session: str, subagent: str) -> "Told":
        return cls(id=short_hash(session, subagent))

    @classmethod
    def so_far(cls, read: Reader, session: str, subagent: str) -> "Told":
        nothing = cls.nothing(session, subagent)
        return read.record(cls, nothing.id) or nothing

    def has_seen(self, path: str) -> bool:
        return short_hash(path) in self.files

    def adding(self, memories: Collection[str], paths: Collection[str] = ()) -> "Told":
        lists = {
            "memories": [*self.memories, *memories],
            "files": [*self.files, *map(short_hash, paths)],
        }
        kept = {name: list(dict.fromkeys(each))[-_REMEMBERED:] for name, each in lists.items()}
        return self.model_copy(update=kept)


def worded(about: str, memories: list[Json]) -> dict[str, str]:
    """By id, the text of each that fits the budget. The first carries the heading."""
    heading = f"memwarden remembers this about {about}. {NOTICE}\n"
    short, room = list(map(_short_diff, memories)), _ROOM - estimate_tokens(heading)
    # The sides of a conflict may not fit together. The best one alone still names the others.
    fitted = fit(short, room).memories or fit(short[:1], room).memories
    return {shown["id"]: heading * (not n) + render(shown) for n, shown in enumerate(fitted)}


def _short_diff(shown: Json) -> Json:
    """Or the budget would drop all of it."""
    diff = shown.get("changed", "")
    return shown | {"changed": f"{diff[:_DIFF_CHARS]}…"} if len(diff) > _DIFF_CHARS else shown
