"""An agent's session on a throwaway project, with a clock that the benchmark moves."""

from collections.abc import Iterable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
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
    def __init__(self, services: Iterable[object] = (), *, judge: Judge | None = None) -> None:
        self.ahead = timedelta()
        self._open = ExitStack()
        scratch = self._open.enter_context(scratch_project())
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

    def call(self, tool: str, /, **arguments: Any) -> Result:
        given = {name: value for name, value in arguments.items() if value is not None}
        result = self._warden.call(tool, given)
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
