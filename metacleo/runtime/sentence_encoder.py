"""A pretrained sentence encoder: a tokenizer, and a network that ONNX Runtime runs."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.runtime.graph import Stage
from metacleo.runtime.model_files import Files

NEEDS_EXTRA = (
    "A text_model needs the libraries tokenizers and huggingface-hub. Install metacleo with its "
    "extra: pip install '.[text]'"
)
_NETWORK, _TOKENIZER = "text_model.onnx", "tokenizer.json"
_MOST_TOKENS = 256  # unless the tokenizer has a limit of its own


@dataclass(frozen=True)
class SentenceEncoder:
    network: Stage
    tokenizer: bytes = field(repr=False)

    @cached_property
    def width(self) -> int:
        return len(self._vector("a"))

    def vectors(self, texts: list[str]) -> np.ndarray:
        """Of unit length; zeros for a gap."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        # One at a time: in a batch, a quantised network's answer depends on the other texts.
        for place, text in enumerate(texts):
            if text:
                vectors[place] = self._vector(text)
        return vectors

    def _vector(self, text: str) -> np.ndarray:
        ids = np.array(
            [self._compiled.encode(text.encode(errors="replace").decode()).ids], np.int64
        )
        if not ids.size:
            return np.zeros(self.width)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        outputs = [output.name for output in self.network.opened[0].get_outputs()]
        pooled = [name for name in outputs if name == "sentence_embedding"]
        (states,) = self.network.run(pooled or outputs[:1], inputs)
        vector = states.reshape(-1, states.shape[-1]).mean(axis=0, dtype=np.float64)
        return vector / max(np.linalg.norm(vector), 1e-12)

    @cached_property
    def _compiled(self) -> Any:
        try:
            from tokenizers import Tokenizer, Truncation
        except ImportError as error:
            raise MetaCLEOError(NEEDS_EXTRA) from error
        tokenizer = Tokenizer.from_str(self.tokenizer.decode())
        tokenizer.padding = None
        tokenizer.truncation = tokenizer.truncation or Truncation(_MOST_TOKENS)
        return tokenizer.compile()

    def to_files(self) -> dict[str, bytes]:
        return {_NETWORK: self.network.content, _TOKENIZER: self.tokenizer}

    @classmethod
    def from_files(cls, files: Files) -> Self | None:
        return cls(Stage(files[_NETWORK]), files[_TOKENIZER]) if _NETWORK in files else None
