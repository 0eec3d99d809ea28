"""Text to vector, with an ONNX sentence encoder on the CPU."""

import json
import re

import numpy as np
from numpy.typing import NDArray

from memwarden.memory.recall.models import ModelError, ModelFiles
from memwarden.text.display import shorten

_MAX_TOKENS = 256
_MAX_CHARS = 16 * _MAX_TOKENS  # spares the tokenizer text that would be cut anyway
_E5_FAMILY = re.compile(r"(?<![a-z0-9])e5(?![a-z0-9])", re.IGNORECASE)


class OnnxEmbedder:
    """Encodes one text at a time: in a quantised model, a batch changes each member's vector."""

    def __init__(self, files: ModelFiles, label: str) -> None:
        # E5 models are trained with these prefixes, and their exports do not say so.
        self._prefixes = ("passage: ", "query: ") if _E5_FAMILY.search(label) else ("", "")
        try:
            self._load(files)
            self.name = files.fingerprint() + ("-prefixed" if any(self._prefixes) else "")
            self.embed("A model that cannot run is found out here.")
        except Exception as error:  # both libraries raise bare Exception subclasses
            raise ModelError(f"{label} cannot be loaded: {shorten(str(error), 200)}") from error

    def embed(self, text: str, *, query: bool = False) -> NDArray[np.float32]:
        clean = text[:_MAX_CHARS].encode(errors="replace").decode()  # lone surrogates
        encoding = self._tokenizer.encode(self._prefixes[query] + clean)
        feed = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        inputs = {name: np.array([feed[name]], np.int64) for name in self._inputs}
        output = self._session.run([self._output], inputs)[0][0]
        if output.ndim == 2:
            output = output[0] if self._first_token else output.mean(axis=0)
        return np.asarray(output, np.float32)

    def _load(self, files: ModelFiles) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(files.graph), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        pooling = json.loads(files.pooling.read_bytes()) if files.pooling else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
