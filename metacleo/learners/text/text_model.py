"""Finds the sentence encoder that a user names, and gives a table's texts their vectors."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError
from metacleo.options import Progress
from metacleo.runtime.graph import Stage
from metacleo.runtime.sentence_encoder import NEEDS_EXTRA, SentenceEncoder

_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TEXTS_AT_ONCE = 100


def open_text_model(name: str | Path) -> SentenceEncoder:
    """From a folder, or else from the Hugging Face Hub."""
    fetch = Path(name).joinpath if Path(name).is_dir() else partial(_downloaded, str(name))
    tokenizer = _first_file(name, fetch, ("tokenizer.json",))
    encoder = SentenceEncoder(Stage(_first_file(name, fetch, _NETWORKS)), tokenizer)
    try:
        encoder.vectors(["a trial text"])
    except Exception as error:  # those of ONNX Runtime share no other class
        cause = f"It takes the unknown input {error}." if isinstance(error, KeyError) else error
        raise MetaCLEOError(f"The text_model {str(name)!r} cannot be run. {cause}") from error
    return encoder


def _first_file(name: str | Path, fetch: Callable[[str], Path], files: tuple[str, ...]) -> bytes:
    for file in files:
        try:
            return fetch(file).read_bytes()
        except MetaCLEOError:
            raise
        except (OSError, ValueError) as error:
            cause = error
    what = "A folder" if Path(name).is_dir() else "There is no such folder, and a model on the hub"
    raise MetaCLEOError(
        f"The text_model {str(name)!r} cannot be opened. {what} must have {' or '.join(files)}: "
        f"{cause}"
    )


def _downloaded(name: str, file: str) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise MetaCLEOError(NEEDS_EXTRA) from error
    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # those of its HTTP client share no other class
        if isinstance(error, OSError | ValueError):  # there is no such file, or no such name
            raise
        raise MetaCLEOError(f"The text_model {name!r} cannot be downloaded: {error!r}") from error


def with_vectors(
    table: Table, encoder: SentenceEncoder, executor: Executor, progress: Progress
) -> Table:
    """Each distinct text is encoded once."""
    columns = {}
    for name, column in table.texts.items():
        column = column.compact()
        texts, parts = column.corpus.texts, []
        batches = [texts[i : i + _TEXTS_AT_ONCE] for i in range(0, len(texts), _TEXTS_AT_ONCE)]
        for part in executor.map(encoder.vectors, batches, buffersize=64):
            parts.append(part)
            progress("Encoding texts", len(parts), len(batches))
        columns[name] = replace(column, corpus=replace(column.corpus, vectors=np.vstack(parts)))
    return replace(table, texts=columns)
