"""Who changed the tests: what changes while no agent's tool runs is a person's work."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from memwarden.call import Call
from memwarden.evidence.commands.checks import checks_running
from memwarden.hooks.state import Sight, Window, take_sight, watch_of
from memwarden.ledger.change import Change
from memwarden.tasks.accepted.guard import accept_person_edits, changed_files
from memwarden.tasks.watched import person_wrote
from memwarden.text.canonical import timestamp

_LONGEST_TOOL = timedelta(hours=1)


@dataclass
class Update:
    """Merged into the watch inside the transaction, since hooks run side by side."""

    call: Call
    sight: Sight | None = None
    persons_policy: str | None = None
    approved_lines: Collection[str] = ()
    written: Collection[str] = ()
    settled: dict[str, tuple[str, str]] = field(default_factory=dict)
    closed: list[Window] = field(default_factory=list)
    background_targets: list[str] | None = None
    """Not None if a command was left running."""

    def apply(self, change: Change) -> None:
        call = self.call
        watch = watch_of(call, change)
        files = {p: mark for p, mark in watch.agents_files.items() if self.settled.get(p) != mark}
        files |= dict.fromkeys(self.written, (call.session.id, call.at))
        fields: dict[str, object] = {"agents_files": files, "last": self.sight or watch.last}
        fields["agents_lines"] = [n for n in watch.agents_lines if n not in self.approved_lines]
        if self.persons_policy is not None:
            fields["persons_policy"] = self.persons_policy
        if self.background_targets is not None:
            earlier = watch.background_targets if call.at < watch.background_until else []
            fields["background_targets"] = sorted({*earlier, *self.background_targets})
            fields["background_until"] = timestamp(call.now + _LONGEST_TOOL)
        if (updated := watch.model_copy(update=fields)) != watch:
            change.put(updated)
        for window in self.closed:
            change.delete(window)


def credit_the_person(call: Call, *, between_turns: bool = False) -> Update:
    """Accept what has changed since the last hook, if no agent can have done it."""
    # Files first: a tool that writes one has opened its window by then.
    changed, sight = changed_files(call), take_sight(call)
    windows = call.read.records(Window, call.site.worktree)
    watch = watch_of(call, call.read)
    long_ago = timestamp(call.now - _LONGEST_TOOL)

    def is_over(session: str, at: str) -> bool:
        """A tool that the person refused, or interrupted, may never report its end."""
        return at < long_ago or (between_turns and session == call.session.id)

    update = Update(call, sight, closed=[w for w in windows if is_over(w.session, w.opened_at)])
    marks = watch.agents_files.items()
    update.settled = {p: mark for p, mark in marks if p not in changed and is_over(*mark)}
    unclaimed = [path for path in changed if path not in watch.agents_files]
    if not windows:
        update.approved_lines = sight.tasks
        if watch.last is None or sight.policy != watch.last.policy:
            update.persons_policy = sight.policy
    if watch.last is None or windows or call.at < watch.background_until or checks_running(call):
        update.written = unclaimed
        return update
    _accept(call, unclaimed)
    if sight.tasks != watch.last.tasks:
        person_wrote(call, watch.last.tasks)
    return update


def _accept(call: Call, paths: Iterable[str]) -> None:
    if paths := list(paths):
        accept_person_edits(call, paths)
        call.pending.note(persons_edits=paths)
