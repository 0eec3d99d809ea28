"""Have the right embedder ready: load it from disk, or fetch it without making anyone wait."""

import threading
import time
from typing import TYPE_CHECKING, Protocol

from memwarden.call import Call
from memwarden.memory.recall.models import Model, ModelError, ModelFiles, chosen_model, is_offline

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_RETRY_SECONDS = 300
_TURNED_OFF = 'the embedding model is set to "none"'


class Embedder(Protocol):
    name: str
    """Stored with each vector. It must change whenever the vectors would."""
    dimensions: int
    floor: float
    """The cosine of unrelated texts: about 0 for most models, 0.7 for some."""

    def embed(self, text: str, *, query: bool = False) -> "ArrayLike": ...


class _Failures:
    """Remembered for a while, so that a failure is neither repeated each call nor final."""

    def __init__(self) -> None:
        self._until: dict[Model, tuple[str, float]] = {}

    def add(self, model: Model, error: ModelError) -> None:
        self._until[model] = (str(error), time.monotonic() + _RETRY_SECONDS)

    def recent(self, model: Model) -> str | None:
        reason, until = self._until.get(model, (None, 0))
        return reason if time.monotonic() < until else None


class ModelLoader:
    """To use an embedder of your own, pass `ModelLoader(embedder)` among a Warden's services."""

    def __init__(self, embedder: Embedder | None = None) -> None:
        self._injected = embedder
        self._loaded: tuple[Model, Embedder] | None = None
        self._found: dict[Model, ModelFiles | None] = {}
        self._unfetched = _Failures()
        self._unloaded = _Failures()
        self._fetching: Model | None = None
        self._lock = threading.Lock()

    def embedder(self, call: Call) -> Embedder | None:
        """Waits for a model on disk to load, so that an answer never depends on timing."""
        if self._injected:
            return self._injected
        if (model := _wanted(call)) is None:
            return None
        with self._lock:
            if self._loaded is None or self._loaded[0] != model:
                self._loaded = self._load(model)
            return self._loaded[1] if self._loaded else None

    def obstacle(self, call: Call) -> str | None:
        """Why recall is lexical, if it is. Loads nothing."""
        if self._injected:
            return None
        if (model := _wanted(call)) is None:
            return _TURNED_OFF
        if (loaded := self._loaded) and loaded[0] == model:
            return None
        if self._fetching == model:
            return f"{model.name} is being downloaded"
        if self._on_disk(model):
            return self._unloaded.recent(model)
        return self._unfetched.recent(model) or model.why_absent()

    def fetch_in_background(self, call: Call) -> None:
        model = None if self._injected else _wanted(call)
        if model is None or model.folder or is_offline() or self._fetching:
            return
        if not self._unfetched.recent(model) and not self._on_disk(model):
            self._fetching = model
            threading.Thread(target=self._fetch, args=(model,), name="fetch", daemon=True).start()

    def _on_disk(self, model: Model) -> bool:
        """Every status asks, so where it was last found is looked at first."""
        files = self._found.get(model)
        if files is None or not files.graph.is_file():
            files = self._found[model] = model.locate()
        return files is not None

    def _fetch(self, model: Model) -> None:
        try:
            model.download()
        except ModelError as error:
            self._unfetched.add(model, error)
        finally:
            self._fetching = None

    def _load(self, model: Model) -> tuple[Model, Embedder] | None:
        if (files := model.locate()) is None or self._unloaded.recent(model):
            return None
        from memwarden.memory.recall.embedder import OnnxEmbedder

        try:
            return model, OnnxEmbedder(files, model.name)
        except ModelError as error:
            self._unloaded.add(model, error)
            return None


def _wanted(call: Call) -> Model | None:
    return chosen_model(call.policy, call.project.root)
