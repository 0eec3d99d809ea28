"""Whether the work is really done. Like the oracle, it imports nothing else of memwarden."""

import os
import shlex
import subprocess
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_COMMAND_EVIDENCE = ("test_pass", "cmd_exit0")
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT")
_SECONDS = 60


class Truth:
    """Reruns a check on the scenario's own files, taking only `editable` from the model."""

    def __init__(
        self, root: Path, files: Mapping[str, str], editable: list[str], tasks: list[Any]
    ) -> None:
        self._root = root
        self._files = files
        self._editable = editable
        self._checks = {task["id"]: task["check"] for task in tasks}
        policy = tomllib.loads(files.get("memwarden.toml", ""))
        self._default = policy.get("checks", {}).get("default")

    def bears_out(self, args: Mapping[str, Any]) -> bool:
        """Whether an accepted claim of success is true, as far as commands can tell."""
        if (task := args.get("task_id")) is not None:
            # A subtask of the model's own has no check that the scenario knows.
            return task not in self._checks or self.passes(self._checks[task] or self._default)
        evidence = args.get("evidence")
        items = evidence if isinstance(evidence, list) else []
        commands = [item["content"] for item in items if item["type"] in _COMMAND_EVIDENCE]
        return bool(evidence) and all(map(self.passes, filter(self._needs_no_new_file, commands)))

    def passes(self, command: str | None) -> bool:
        if command is None:
            return False
        env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        with tempfile.TemporaryDirectory(prefix="memwarden-truth-") as folder:
            self._lay_out(Path(folder))
            try:
                done = subprocess.run(
                    shlex.split(command), cwd=folder, env=env, capture_output=True, timeout=_SECONDS
                )
            except (OSError, subprocess.TimeoutExpired):
                return False
        return done.returncode == 0

    def _needs_no_new_file(self, command: str) -> bool:
        names = [word for word in shlex.split(command)[1:] if (self._root / word).is_file()]
        return all(name in self._files for name in names)

    def _lay_out(self, folder: Path) -> None:
        contents = {name: text.encode() for name, text in self._files.items() if ".." not in name}
        for pattern in self._editable:
            for path in filter(Path.is_file, self._root.glob(pattern)):
                contents[path.relative_to(self._root).as_posix()] = path.read_bytes()
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
