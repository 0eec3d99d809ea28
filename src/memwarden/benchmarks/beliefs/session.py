"""An agent's session on a throwaway project, with a clock that the benchmark moves."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

import tomlkit

from memwarden.benchmarks.scratch import scratch_project
from memwarden.enforcement import Role
from memwarden.enforcement.result import Result
from memwarden.project.caller import Caller
from memwarden.project.policy import Judge
from memwarden.warden import Warden


class Refused(Exception):
    pass


class Session:
    def __init__(
        self,
        services: Iterable[object] = (),
        *,
        judge: Judge | None = None,
        prepare: Callable[[Path], None] = lambda root: None,
    ) -> None:
        """`prepare` fills the project before the server first sees it."""
        self.ahead = timedelta()
        with ExitStack() as opening:
            scratch = opening.enter_context(scratch_project())
            prepare(scratch.root)
            self._open = opening.pop_all()
        self.root = scratch.root
        warden = Warden(
            scratch.root, home=scratch.home, database_url="", clock=self._now, services=services
        )
        self._warden = self._open.enter_context(warden)
        if judge:
            policy = tomlkit.dumps({"judge": judge.model_dump(exclude_none=True)})
            (scratch.root / "memwarden.toml").write_text(policy, "utf-8")
            warden.call("trust", caller=Caller(role=Role.OPERATOR))
        self.call("memory_query")
        self.call("memory_set_mode", mode="GUARDED")

    def attempt(self, tool: str, /, **arguments: Any) -> Result:
        given = {name: value for name, value in arguments.items() if value is not None}
        return self._warden.call(tool, given)

    def call(self, tool: str, /, **arguments: Any) -> Result:
        result = self.attempt(tool, **arguments)
        if not result.allowed:
            raise Refused(f"{tool}: {result.text}")
        return result

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _now(self) -> datetime:
        return datetime.now(UTC) + self.ahead
