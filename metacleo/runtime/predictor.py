"""All that it takes to predict: parsers, a graph, and perhaps a lookup of copied rows."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from metacleo.columns.table import Table
from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.columns.terms import terms_of
from metacleo.columns.tokens import tokens_of
from metacleo.errors import MetaCLEOError
from metacleo.runtime.background import Background
from metacleo.runtime.conformal import USUAL_COVERAGE, Conformal
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.runtime.graph import Graph, Stage
from metacleo.runtime.model_files import Files, from_npz, newer, to_json, to_npz
from metacleo.runtime.pickled_parts import PickledPart
from metacleo.runtime.sentence_encoder import SentenceEncoder
from metacleo.runtime.unseen_values import ColumnNorm, Tally, UnseenValues

_BATCH_CELLS = 1_000_000
_BATCH_ROWS = 25_000


class Answers(NamedTuple):
    predicted: np.ndarray  # places among the classes, or amounts
    probabilities: np.ndarray  # for amounts, the same as one column


@dataclass(frozen=True, repr=False)
class Predictor:
    parser: TableParser
    classes: np.ndarray  # none, for an amount
    graph: Graph
    lookup: DuplicateLookup | None = None
    n_jobs: int | None = -1
    norms: dict[str, ColumnNorm] = field(default_factory=dict)
    encoder: SentenceEncoder | None = None
    conformal: Conformal | None = None  # for an amount
    background: Background | None = None  # unless the model is of format 1
    positive: int | None = None  # the class that is flagged, and explained

    @cached_property
    def unseen(self) -> UnseenValues:
        return UnseenValues(self.parser, self.norms)

    @property
    def task(self) -> Literal["classification", "regression"]:
        return "regression" if self.conformal else "classification"

    def answers(self, X: Any, tallies: list[Tally] | None = None) -> Answers:
        """To `tallies`, if given, it adds those of the rows' unseen and missing values."""
        if self.conformal:
            (amounts,) = self._outputs(["predicted"], X, tallies)
            return Answers(amounts, amounts[:, None])
        return Answers(*self._outputs(Answers._fields, X, tallies))

    def answers_of(self, rows: ParsedRows, recalls: bool = True) -> Answers:
        """Unless it `recalls`, no row counts as a copy of a training row."""
        copied = self._copied(rows) if recalls else None
        return Answers(*self._run(Answers._fields, rows, copied))

    def with_intervals(
        self, X: Any, tallies: list[Tally] | None = None, coverage: float = USUAL_COVERAGE
    ) -> np.ndarray:
        """For each row the predicted amount, and the lower and upper end of its interval."""
        assert self.conformal
        amounts, reaches = self._outputs(["predicted", "reaches"], X, tallies)
        return np.column_stack([amounts, self.conformal.intervals(amounts, reaches, coverage)])

    def predict_frame(self, X: Any, tallies: list[Tally] | None = None) -> pd.DataFrame:
        """A `prediction` column, then one probability per class, or `lower` and `upper`."""
        if self.conformal:
            columns = [*self.with_intervals(X, tallies).T]
        else:
            predicted, probabilities = self.answers(X, tallies)
            columns = [self.classes[predicted], *probabilities.T]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(dict(zip(self.output_names, columns, strict=True)), index=index)

    @property
    def output_names(self) -> list[str]:
        if self.conformal:
            return ["prediction", "lower", "upper"]
        return ["prediction", *(f"probability_{name}" for name in self.classes)]

    def features(self, frame: pd.DataFrame) -> Table:
        """The rows as the members' views see them."""
        return self._features(self.parser.parse(frame))

    def _features(self, rows: ParsedRows) -> Table:
        numbers = self._run(["features"], rows)[0] if rows.texts else rows.numbers
        return self.parser.table(numbers, rows.codes)

    def _outputs(
        self, names: Sequence[str], X: Any, tallies: list[Tally] | None
    ) -> list[np.ndarray]:
        frame = self.parser.frame_of(X)
        step = min(max(_BATCH_CELLS // len(self.parser.parsers), 100), _BATCH_ROWS)
        if len(frame) <= step:
            return self._of_batch(names, frame, tallies)
        from joblib import Parallel, delayed

        self.graph.open()  # once, and not by each thread
        batches = (frame.iloc[start : start + step] for start in range(0, len(frame), step))
        parallel = Parallel(allowed_cores(self.n_jobs), require="sharedmem", batch_size=1)
        parts = parallel(delayed(self._of_batch)(names, batch, tallies) for batch in batches)
        return [*map(np.concatenate, zip(*parts, strict=True))]

    def _of_batch(
        self, names: Sequence[str], frame: pd.DataFrame, tallies: list[Tally] | None
    ) -> list[np.ndarray]:
        rows = self.parser.parse(frame)
        if tallies is not None:
            tallies.append(self.unseen.tally(rows))
        return self._run(names, rows, self._copied(rows))

    def _copied(self, rows: ParsedRows) -> np.ndarray | None:
        return self.lookup.labels_of(self._features(rows)) if self.lookup else None

    def _run(self, outputs: Any, rows: ParsedRows, copied: Any = None) -> list[np.ndarray]:
        count, step, results = len(rows.numbers), self.graph.block_rows, []
        copied = np.full(count, -1) if copied is None else copied
        # The features rest on neither terms nor vectors, but the graph asks for all its inputs.
        in_full = "features" not in outputs and "terms_0.buckets" in self.graph.open()
        for start in range(0, count, step):
            block = slice(start, start + step)
            inputs = graph_inputs(rows, copied, block, self.encoder, in_full)
            results.append(self.graph.run(outputs, inputs))
        return results[0] if count <= step else [*map(np.concatenate, zip(*results, strict=True))]

    def to_files(self) -> dict[str, bytes]:
        files = {
            "columns.json": to_json(asdict(self.parser)),
            "graph.onnx": self.graph.main.content,
        }
        if self.lookup:
            files["lookup.npz"] = to_npz(**vars(self.lookup))
        if self.background:
            files["background.npz"] = to_npz(**vars(self.background))
        files |= self.encoder.to_files() if self.encoder else {}
        pickled = []
        for stage, part in self.graph.pickled:
            about, files[f"{part.result}.pickle"] = part.dump()
            files[f"{part.result}.onnx"] = stage.content
            pickled.append(about)
        classes = self.classes.astype(str) if self.classes.dtype.kind in "MS" else self.classes
        files["model.json"] = to_json(
            {
                "classes": [c.item() if isinstance(c, np.generic) else c for c in classes],
                "class_type": self.classes.dtype.str,
                "block_rows": self.graph.block_rows,
                "pickled": pickled,
                "n_jobs": self.n_jobs,
                "positive": self.positive,
                "conformal": self.conformal and asdict(self.conformal),
                "norms": {name: norm._asdict() for name, norm in self.norms.items()},
            }
        )
        return files

    @classmethod
    def from_files(cls, files: Files) -> Self:
        about = json.loads(files["model.json"])
        try:
            parser = _parser_reader().validate_python(json.loads(files["columns.json"]))
        except ValidationError as error:
            raise newer(f"Its columns have an unknown parser: {error.errors()[0]['msg']}") from None
        pickled = tuple(
            (
                Stage(files[f"{part['result']}.onnx"]),
                PickledPart.load(part, files[f"{part['result']}.pickle"]),
            )
            for part in about["pickled"]
        )
        return cls(
            parser,
            np.array(about["classes"], about["class_type"]),
            Graph(Stage(files["graph.onnx"]), about["block_rows"], pickled),
            DuplicateLookup(**from_npz(files["lookup.npz"])) if "lookup.npz" in files else None,
            about["n_jobs"],
            {name: ColumnNorm(**norm) for name, norm in about["norms"].items()},
            SentenceEncoder.from_files(files),
            Conformal(**about["conformal"]) if about.get("conformal") else None,
            Background(**from_npz(files["background.npz"])) if "background.npz" in files else None,
            about.get("positive"),
        )


def graph_inputs(
    rows: ParsedRows,
    copied: np.ndarray,
    block: slice,
    encoder: SentenceEncoder | None = None,
    in_full: bool = True,
) -> dict[str, np.ndarray]:
    """Unless `in_full`, the costly terms and vectors are those of blank texts."""
    inputs = {"numbers": rows.numbers[block], "codes": rows.codes[block], "copied": copied[block]}
    for place, column in enumerate(rows.texts):
        texts, places = column.of_rows(block)
        read = texts if in_full else [""] * len(texts)
        counted = {"text": tokens_of(texts, column.version), "terms": terms_of(read)}
        for prefix, tokens in counted.items():
            inputs |= {f"{prefix}_{place}.{name}": part for name, part in tokens._asdict().items()}
        inputs[f"text_{place}.rows"] = places
        if encoder:
            inputs[f"vectors_{place}"] = encoder.vectors(read)[places]
    return inputs


def allowed_cores(n_jobs: int | None) -> int:
    from joblib import cpu_count, effective_n_jobs  # slow to import, and one row needs none

    if n_jobs == 0:
        raise MetaCLEOError("Option n_jobs is 0: give the number of cores, or -1 for all.")
    return min(effective_n_jobs(n_jobs), cpu_count())


@cache
def _parser_reader() -> TypeAdapter[TableParser]:
    return TypeAdapter(TableParser)
