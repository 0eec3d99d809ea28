"""What seeing a line teaches: a first check line is accepted, and a later one is not."""

from memwarden.call import Call
from memwarden.tasks.accepted.history import commit_of, upstream_ref
from memwarden.tasks.branches import tasks_at
from memwarden.tasks.identity import Match, parent_key, title_key
from memwarden.tasks.markdown import Item
from memwarden.tasks.records import Known, Progress

_TITLES_KEPT = 8


def first_sight(task_id: str, item: Item, branch: str, commit: str | None) -> Known:
    return Known(
        id=task_id,
        titles=[title_key(item.title)],
        parent=parent_key(item),
        section=item.section,
        check=item.check,
        checks_by_branch={branch: item.check},
        agents_check=item.awaits_approval,
        proposed=item.proposed,
        draft=item.proposed,
        seen_on=commit,
        seen_open=not item.ticked,
    )


def known_after_sight(call: Call, item: Item, match: Match, branch: str) -> Known:
    known = match.known
    if known is None:
        head = call.once(first_sight, lambda: commit_of(call.project, "HEAD"))
        return first_sight(match.id, item, branch, head)
    if known.draft or (known.proposed and known.accepts(item.check, branch)):
        # Deleting "(proposed)" approves the task as it stands, check and all.
        known = known.accepting(item.check, branch, agents=item.proposed)
    elif not known.accepts(item.check, branch):
        if _is_upstream(call, item):
            known = known.accepting(item.check, branch)
        elif known.check is None:
            # Nothing was shed, but an easy check must not stand in for the default one.
            known = known.accepting(item.check, branch, agents=True)
    title = title_key(item.title)
    seen = {
        "id": match.id,
        "titles": [*(t for t in known.titles if t != title), title][-_TITLES_KEPT:],
        "parent": parent_key(item),
        "section": item.section,
        "proposed": item.proposed,
        "draft": known.draft and item.proposed,
    }
    return known.model_copy(update=seen)


def progress_after_sight(item: Item, progress: Progress, branch: str) -> Progress:
    """An emptied box ends what was held against its tick."""
    if item.ticked:
        return progress
    if progress.forged_on == branch:
        progress = progress.but(forged_on=None)
    if branch in progress.regressed_on:
        others = [name for name in progress.regressed_on if name != branch]
        progress = progress.but(regressed_on=others, completion=None)
    done = progress.completion
    if done and done.branch == branch and not done.reopened:
        # The failure that it was completed on says nothing of the work that is wanted now.
        progress = progress.but(completion=done.model_copy(update={"reopened": True}), red=None)
    return progress


def _is_upstream(call: Call, item: Item) -> bool:
    def lines() -> set[tuple[str | None, str, str | None]]:
        return set(map(_line, tasks_at(call.project, upstream_ref(call.project))))

    return _line(item) in call.once(_is_upstream, lines)


def _line(item: Item) -> tuple[str | None, str, str | None]:
    return parent_key(item), title_key(item.title), item.check
