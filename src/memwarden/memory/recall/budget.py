"""Fit an answer into a number of tokens, and say what had to go."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from memwarden.store.models import Json
from memwarden.text.display import estimate_tokens

_BYTES_A_TOKEN = 4
_SHORTEST_CUT = 40  # bytes; less than this says nothing
_LAYOUT = 2  # tokens; what the text form may need beyond the JSON form


@dataclass
class Fitted:
    memories: list[Json] = field(default_factory=list)
    omitted: int = 0
    shortened: int = 0


def fit(memories: list[Json], tokens: int) -> Fitted:
    """Summaries come before any detail. The sides of a conflict stay or go together."""
    if _cost(memories) + _LAYOUT * len(memories) <= tokens:
        return Fitted(memories)
    fitted, details = Fitted(), []
    for group in _groups(memories):
        briefs = [_brief(shown) for shown in group]
        if not fitted.memories and _total(briefs) > tokens:
            briefs = _squeezed(briefs, tokens)
        if briefs and _total(briefs) <= tokens:
            tokens -= _total(briefs)
            fitted.memories += briefs
            details += [shown.get("detail") for shown in group]
        else:
            fitted.omitted += len(group)
    for brief, detail in zip(fitted.memories, details, strict=True):
        tokens -= _add_detail(brief, detail, tokens) if detail else 0
    fitted.shortened = sum("cut" in shown for shown in fitted.memories)
    return fitted


def _groups(memories: list[Json]) -> list[list[Json]]:
    groups: list[list[Json]] = []
    for shown in memories:
        rivals = {rival["id"] for rival in shown.get("conflicts", [])}
        if groups and any(other["id"] in rivals for other in groups[-1]):
            groups[-1].append(shown)
        else:
            groups.append([shown])
    return groups


def _brief(shown: Json) -> Json:
    brief = {name: value for name, value in shown.items() if name != "detail"}
    return brief | ({"cut": "detail"} if "detail" in shown else {})


def _squeezed(briefs: list[Json], tokens: int) -> list[Json]:
    """The best hit is better shortened than left out. Empty if even that cannot fit."""
    squeezed = []
    for brief in briefs:
        bare = {name: value for name, value in brief.items() if name != "previously"}
        bare |= {"summary": "", "cut": "summary"}
        if not (summary := _head(brief["summary"], tokens // len(briefs) - _total([bare]))):
            return []
        squeezed.append(bare | {"summary": summary})
    return squeezed


def _add_detail(brief: Json, detail: str, tokens: int) -> int:
    """Returns the tokens spent."""
    before = _cost(brief)
    if brief["cut"] == "detail" and (head := _head(detail, tokens - _cost({"detail": ""}))):
        brief["detail"] = head
        if head == detail:
            del brief["cut"]
    return _cost(brief) - before


def _head(text: str, tokens: int) -> str:
    """As much of `text` as costs at most `tokens`, ending in an ellipsis if it is not all."""
    if _cost(text) <= tokens:
        return text
    room = tokens * _BYTES_A_TOKEN
    while room >= _SHORTEST_CUT:
        head = text.encode()[:room].decode(errors="ignore").rstrip() + "…"
        if (cost := _cost(head)) <= tokens:
            return head
        room = min(room - 1, room * tokens // cost)  # escapes made it longer
    return ""


def _total(memories: Sequence[Json]) -> int:
    return sum(_cost(shown) + _LAYOUT for shown in memories)


def _cost(value: object) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))
