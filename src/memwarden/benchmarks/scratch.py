"""Throwaway projects for servers under measurement, and what the system says of a process."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

import tomlkit

from memwarden.benchmarks.stdio_client import McpError, StdioClient
from memwarden.enforcement import Role
from memwarden.enforcement.result import Result
from memwarden.memory.recall.models import Embedder, ModelError, ModelLoader, chosen_model
from memwarden.project.caller import Caller
from memwarden.project.membership import DATABASE_VARIABLE
from memwarden.project.policy import Judge, Policy
from memwarden.warden import Warden

_IDLE_SAMPLE_SECONDS = 0.5
_IDLE_SHARE = 0.05
_INDEX_POLL_SECONDS = 1


class FixedModel(ModelLoader):
    """Whatever the scratch project or the environment would choose."""

    def embedder(self, *_: object) -> Embedder | None:
        return self._injected

    def obstacle(self, *_: object) -> str | None:
        return None if self._injected else "the benchmark runs without a model"


@dataclass(frozen=True)
class Scratch:
    """An empty git repository with its own state folder. Only the model cache is shared."""

    root: Path
    home: Path
    database_url: str = ""
    """Only ever that of a server which the benchmark started."""

    @property
    def env(self) -> dict[str, str]:
        return {
            "MEMWARDEN_HOME": str(self.home),
            "CLAUDE_PROJECT_DIR": str(self.root),
            "HF_HUB_OFFLINE": "1",
            DATABASE_VARIABLE: self.database_url,
        }

    def warden(self) -> Warden:
        return Warden(self.root, home=self.home, database_url=self.database_url)

    def spawn(self, **env: str) -> StdioClient:
        return StdioClient(cwd=self.root, env=self.env | env)

    @contextmanager
    def session(self, **env: str) -> Iterator[StdioClient]:
        """A `memwarden mcp` session that may write."""
        with self.spawn(**env) as client:
            client.require("memory_query")
            client.require("memory_set_mode", {"mode": "GUARDED"})
            yield client


@contextmanager
def scratch_project() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="memwarden-bench-") as folder:
        scratch = Scratch(Path(folder).resolve() / "project", Path(folder).resolve() / "home")
        subprocess.run(["git", "init", "-q", scratch.root], check=True, capture_output=True)
        yield scratch


def model_on_disk(on_failure: Callable[[str], None]) -> str | None:
    """Fetch the embedding model before any timing. Returns what to call it in a scratch project."""
    if (model := chosen_model(Policy(), Path.cwd())) is None:
        return None
    try:
        model.download(progress=True)
    except ModelError as error:
        on_failure(str(error))
        return None
    return str(model.folder or model.name)


def cpu_seconds(pid: int) -> float | None:
    """Used so far by all its threads. None where there is no /proc."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mib(pid: int) -> float:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def wait_for_index(client: StdioClient, mode: str) -> None:
    while (result := client.require("memory_query", {"query": "ready"})).get("indexing"):
        time.sleep(_INDEX_POLL_SECONDS)
    if result["recall"] != mode:
        raise McpError(f"Recall is not {mode}: {result.get('recall_note')}")


def wait_until_idle(pid: int) -> None:
    """Servers index in the background, which would be charged to whatever is timed next."""
    while (before := cpu_seconds(pid)) is not None:
        time.sleep(_IDLE_SAMPLE_SECONDS)
        if (cpu_seconds(pid) or before) - before < _IDLE_SHARE * _IDLE_SAMPLE_SECONDS:
            return


class Refused(Exception):
    pass


class Session:
    """An agent's session on a throwaway project, with a clock that the benchmark moves."""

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
