"""memwarden as an agent uses it. It only translates, and never confirms a candidate."""

import tempfile
from pathlib import Path

from memwarden.benchmarks.scratch import model_on_disk
from memwarden.enforcement.result import Result
from memwarden.memory.forget.finding import FixedVectors
from memwarden.memory.recall.loader import ModelLoader
from memwarden.project.logs import log
from memwarden.warden import Warden

_ENOUGH_TOKENS = 100_000


class Memwarden:
    def __init__(self) -> None:
        self.model = model_on_disk(lambda reason: log().warning("no embedding model", cause=reason))
        self._services = (ModelLoader(), FixedVectors())  # loaded once, for all the stores
        self._open()

    def reset(self) -> None:
        self.close()
        self._open()

    def close(self) -> None:
        self._warden.close()
        self._folder.cleanup()

    def inscribe(self, text: str) -> str:
        stored = self._call("memory_write", type="note", summary=text)
        return str(stored["memory"]["id"]) if stored.allowed else ""

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        result = self._call("memory_query", query=query, limit=k, max_tokens=_ENOUGH_TOKENS)
        return [memory["summary"] for memory in result.data.get("memories", [])]

    def supersede(self, old_query: str, new_text: str) -> None:
        self._call("memory_write", type="note", summary=new_text, supersedes=old_query)

    def release(self, query: str) -> int:
        return self._forget("release", query)

    def purge(self, query: str) -> int:
        return self._forget("purge", query)

    def _forget(self, how: str, about: str) -> int:
        return len(self._call("memory_forget", how=how, about=about).data.get("forgotten", []))

    def _open(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="memwarden-bench-")
        project = Path(self._folder.name, "project")
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "HEAD").touch()  # so that no repository above it is taken for its own
        self._warden = Warden(
            project, home=project.with_name("home"), database_url="", services=self._services
        )
        self._call("memory_query")
        self._call("memory_set_mode", mode="STRICT")

    def _call(self, tool: str, **arguments: object) -> Result:
        """A BLOCK, as of a text with a secret, is scored as the nothing that it did."""
        return self._warden.call(tool, arguments)
