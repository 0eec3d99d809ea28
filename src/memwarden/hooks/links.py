"""Notes that tell the server which session a call belongs to.

A hook fires just before each of our tools is called, and knows the session. The server does not.
The notes are plain files, because they carry no authority: every session declares its own mode.
"""

import contextlib
import hashlib
import json
import time
from collections.abc import Mapping
from pathlib import Path

from memwarden.project.files import private_folder
from memwarden.project.layout import Project

_LIFETIME_SECONDS = 3600


def leave_link(
    project: Project, session: str, use_id: str, tool: str, arguments: Mapping[str, object]
) -> None:
    folder = private_folder(private_folder(project.state_dir) / "links")
    oldest = time.time() - _LIFETIME_SECONDS
    for note in folder.iterdir():
        with contextlib.suppress(OSError):
            if note.stat().st_mtime < oldest:
                note.unlink()
    for note in _notes(project, use_id, tool, arguments):
        note.write_text(session, encoding="utf-8")


def take_link(
    project: Project, use_id: str, tool: str, arguments: Mapping[str, object]
) -> str | None:
    """By the client's id for the call; else by the call itself, for clients that send none."""
    sessions = []
    for note in _notes(project, use_id, tool, arguments):
        with contextlib.suppress(OSError, ValueError):
            if note.stat().st_mtime > time.time() - _LIFETIME_SECONDS:
                sessions.append(note.read_text(encoding="utf-8"))
            note.unlink()
    return next(filter(None, sessions), None)


def _notes(project: Project, use_id: str, tool: str, arguments: Mapping[str, object]) -> list[Path]:
    keys = [use_id, json.dumps([str(project.root), tool, arguments], sort_keys=True, default=str)]
    names = (hashlib.sha256(key.encode(errors="replace")).hexdigest() for key in keys if key)
    return [project.state_dir / "links" / name for name in names]
