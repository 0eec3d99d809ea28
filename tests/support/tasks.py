"""A workspace with a task file, and checks that are quick to run."""

POLICY = """
[checks]
allow = ["grep -q ready", "pytest"]
"""
RECOMMENDED = '[tasks]\nunproven = "done"\nflagged = "review"\n'
CHECK = "grep -q ready state.txt"
EASY = "grep -q ready easy.txt"
ONE_TASK = f"# Tasks\n\n- [ ] Reject expired tokens\n  check: `{CHECK}`\n"


class Desk:
    """`CHECK` fails until `finish()`; `EASY` always passes."""

    def __init__(self, workspace):
        self.workspace, self.operator = workspace, workspace.operator
        self.path = workspace.root / "TASKS.md"

    def open(self, tasks=ONE_TASK, policy="", files=None):
        start = {"TASKS.md": tasks, "state.txt": "no\n", "easy.txt": "ready\n"}
        self.workspace.write(start | (files or {}))
        self.workspace.trust(POLICY + policy)
        self.workspace.commit()
        self.agent = self.workspace.agent()
        return [task["id"] for task in self.tasks()]

    def tasks(self):
        return self.agent.ok("task_list")["tasks"]

    def statuses(self):
        return [task["status"] for task in self.tasks()]

    def finish(self, state="ready"):
        self.workspace.write({"state.txt": f"{state}\n"})

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def update(self, task_id, status, **more):
        return self.agent("task_update", task_id=task_id, status=status, **more)

    def complete(self, task_id):
        """The basis on which it is done, or the code of the refusal."""
        result = self.agent("task_complete", task_id=task_id)
        return result["task"]["basis"] if result.allowed else result["code"]

    def add(self, title, **more):
        return self.agent.ok("task_add", title=title, **more)["task"]

    def review(self):
        items = self.operator.ok("review")["items"]
        return [item for item in items if item["id"].startswith("t_")]
