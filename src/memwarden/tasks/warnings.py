"""What stands between a task and its check, said before anyone starts work on it."""

import json
from collections import defaultdict
from collections.abc import Sequence

from memwarden.call import Call
from memwarden.evidence.commands.allow import objection_to
from memwarden.tasks.task import Status, Task
from memwarden.text.display import printable, shorten

_MOST_TITLES = 3


def check_warnings(call: Call, tasks: Sequence[Task]) -> list[str]:
    """Lines that cannot be read as a check, then checks that the policy does not allow."""
    warnings = []
    by_check: dict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        if fault := task.item.check_fault:
            warnings.append(f"{_names([task])} cannot be completed. {fault}")
        elif task.check and task.status is not Status.DONE:
            by_check[task.check].append(task)
    for check, waiting in by_check.items():
        if objection := objection_to(call, check):
            reason = f"Its check `{shorten(check)}` is not allowed: {objection}."
            warnings.append(f"{_names(waiting)} cannot be completed. {printable(reason)}")
    return warnings


def _names(tasks: Sequence[Task]) -> str:
    if len(tasks) > _MOST_TITLES:
        return ", ".join(task.id for task in tasks)
    titles = (json.dumps(printable(shorten(task.title, 60)), ensure_ascii=False) for task in tasks)
    return ", ".join(f"{task.id} {title}" for task, title in zip(tasks, titles, strict=True))
