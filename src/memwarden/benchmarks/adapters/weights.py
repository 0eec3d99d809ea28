"""Put one copy of MiniLM where each peer looks, so that all run offline on the same weights."""

import shutil
from pathlib import Path

from memwarden.benchmarks.adapters.interface import AdapterError
from memwarden.memory.recall.models import DEFAULT_MODEL
from memwarden.reading.prose import STOP_WORDS
from memwarden.text.display import shorten

_FILES = (
    "onnx/model.onnx",
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "vocab.txt",
)
_REVISION = "0" * 40
_OTHER_LANGUAGES = """
    arabic danish dutch finnish french german greek hungarian italian norwegian portuguese
    romanian russian spanish swedish turkish
"""


def lay_out_models(cache: Path) -> None:
    folders = (
        _fastembed(cache, "all-MiniLM-L6-v2-onnx"),
        cache / "mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx",
    )
    for name in _FILES:
        source = _download(name)
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / source.name)
    # Mem0's keyword "model" is only lists of stop words. It gets the baseline's.
    lists = _fastembed(cache, "bm25")
    (lists / "config.json").write_text("{}")
    (lists / "english.txt").write_text("\n".join(sorted(STOP_WORDS)))
    for language in _OTHER_LANGUAGES.split():
        (lists / f"{language}.txt").touch()


def _fastembed(cache: Path, model: str) -> Path:
    repository = cache / "fastembed" / f"models--Qdrant--{model}"
    snapshot = repository / "snapshots" / _REVISION
    for folder in (snapshot, repository / "refs"):
        folder.mkdir(parents=True, exist_ok=True)
    (repository / "refs" / "main").write_text(_REVISION)
    return snapshot


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(DEFAULT_MODEL, name))
    except Exception as error:  # the hub client raises its own, httpx's and the system's
        raise AdapterError(f"{DEFAULT_MODEL} cannot be fetched: {shorten(str(error))}") from error
