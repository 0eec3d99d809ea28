"""What hooks remember from one event to the next."""

import json
import re
from functools import lru_cache
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from memwarden.call import Call
from memwarden.hooks.protected import read_if_present
from memwarden.hooks.settings import HookSettings, read_hook_settings, settings_paths
from memwarden.ledger.reader import Reader
from memwarden.store.models import Record
from memwarden.tasks.watched import survey
from memwarden.text.canonical import sha256
from memwarden.text.encoding import decode
from memwarden.text.toml import read_toml


class Sight(BaseModel):
    """The protected files at one moment, as hashes."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    policy: str
    settings: dict[str, HookSettings]
    tasks: dict[str, bool]


class Watch(Record):
    """One for each worktree."""

    kind: ClassVar[str] = "hook_watch"
    grants_authority: ClassVar[bool] = True
    last: Sight | None = None
    persons_policy: str | None = None
    """The policy as a person last left it, which need be neither trusted nor committed yet."""
    agents_files: dict[str, tuple[str, str]] = {}
    """Tests and runner settings that an agent may have written: by which session, and when."""
    agents_lines: list[str] = []
    """Task lines as an agent wrote them, before "(proposed)": a commit of one approves nothing."""
    background_until: str = ""
    background_targets: list[str] = []
    """The protected files that commands left running have named."""


class Window(Record):
    """An agent's tool that has begun and not yet ended. Its scope is the worktree."""

    kind: ClassVar[str] = "hook_window"
    grants_authority: ClassVar[bool] = True
    session: str
    opened_at: str
    before: Sight
    tips: list[str] = []
    tree: str | None = None


class HookedSession(Record):
    kind: ClassVar[str] = "hooked_session"
    began_at: str
    reported_to: int | None = None
    """The last ledger entry that a stop report has covered."""
    sent_back: int = 0
    compacted: bool = False


def take_sight(call: Call) -> Sight:
    project = call.project
    files = {path: read_if_present(path) for path in settings_paths(project.root)}
    return Sight(
        policy=policy_digest(read_if_present(project.policy_path)),
        settings={project.shown(p): read_hook_settings(p, raw) for p, raw in files.items() if raw},
        tasks=survey(call),
    )


@lru_cache(maxsize=4)
def policy_digest(raw: bytes | None) -> str:
    """Of its values and comments: git changes line endings, and a formatter the layout."""
    if raw is None:
        return ""
    try:
        text = decode(raw).text
        comments = sorted("".join(comment.split()) for comment in re.findall("#.*", text))
        return sha256(json.dumps([read_toml(text), comments], sort_keys=True, default=str))
    except (ValueError, RecursionError):
        return sha256(raw.replace(b"\r\n", b"\n"))


def watch_of(call: Call, read: Reader) -> Watch:
    return read.record(Watch, call.site.worktree) or Watch(id=call.site.worktree)


def hooked_session(call: Call) -> HookedSession:
    """The caller's. Having a record is what marks a session as known to hooks."""
    session = call.read.record(HookedSession, call.session.id)
    if session is None:
        session = HookedSession(id=call.session.id, began_at=call.at)
        call.pending.keep(session)
    return session
