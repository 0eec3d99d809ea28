"""The lines that memory_write and memory_forget both print about what they did not retire."""

import json

from memwarden.memory.present import render
from memwarden.store.models import Json


def render_kept(fields: Json) -> list[str]:
    return [f"Kept the other clauses as {render(memory)}" for memory in fields.get("kept", [])]


def render_doubts(fields: Json, lead: str) -> list[str]:
    lines = [
        f"[{shown['id']}] {json.dumps(shown['summary'], ensure_ascii=False)} ({shown['why']})"
        for shown in fields.get("candidates", [])
    ]
    return [lead, *lines] if lines else []
