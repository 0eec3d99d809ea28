"""What a person would see of a store, in a form that can be kept and compared."""

_MEMORY_FIELDS = ("id", "type", "summary", "status", "author", "created_at", "detail", "key")
_TASK_FIELDS = ("id", "title", "check", "status", "basis")


def contents(workspace):
    ledger = [[entry["entry"], entry["tool"], entry["outcome"]] for entry in workspace.log()]
    operator = workspace.operator
    memories = operator.recall(limit=100, max_tokens=100_000)
    history = {m["id"]: operator.ok("memory_explain", id=m["id"])["history"] for m in memories}
    tasks = operator.ok("task_list")["tasks"]
    return {
        "ledger": ledger,
        "memories": [{name: memory.get(name) for name in _MEMORY_FIELDS} for memory in memories],
        "versions": {name: len(versions) for name, versions in history.items()},
        "tasks": [{name: task.get(name) for name in _TASK_FIELDS} for task in tasks],
        "review": sorted(item["id"] for item in operator.ok("review")["items"]),
    }
