"""A model as it predicts: parsers, a graph, and perhaps a lookup of copied rows."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property, partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks
from pydantic import TypeAdapter, ValidationError

from metacleo.columns.table import Table
from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.columns.text.terms import terms_of
from metacleo.columns.text.tokens import tokens_of
from metacleo.runtime.conformal import USUAL_COVERAGE, Conformal
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.runtime.graph import Graph, Stage
from metacleo.runtime.model_files import Files, from_npz, newer, to_json, to_npz
from metacleo.runtime.pickled_parts import PickledPart
from metacleo.runtime.reasons.background import Background
from metacleo.runtime.row_order import similar_together
from metacleo.runtime.sentence_encoder import SentenceEncoder
from metacleo.runtime.threads import map_in_threads
from metacleo.runtime.unseen_values import ColumnNorm, Tally, UnseenValues

_BATCH_CELLS = 1_000_000
_BATCH_ROWS = 25_000
_ROWS_WORTH_ORDERING = 2_000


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
        """Counts of the rows' unseen and missing values are appended to `tallies`, if given."""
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
        names, labels = self._frame_parts
        if self.conformal:
            amounts = self.with_intervals(X, tallies)
            first, others = amounts[:, 0], amounts[:, 1:]
        else:
            predicted, others = self.answers(X, tallies)
            first = labels.take(predicted)
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(others))
        # For one row, pandas' constructor would take longer than the graph.
        first = first[None] if isinstance(first, np.ndarray) else first
        blocks = [(first, np.arange(1)), (others.T, np.arange(1, len(names)))]
        return create_dataframe_from_blocks(blocks, index.view(), names.view())

    @cached_property
    def _frame_parts(self) -> tuple[pd.Index, Any]:
        """The output's names, and the classes in the type that pandas gives them."""
        labels = pd.Series(self.classes)
        is_plain = isinstance(labels.dtype, np.dtype)
        return pd.Index(self.output_names), labels.to_numpy() if is_plain else labels.array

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

    @property
    def batch_rows(self) -> int:
        """How many rows a thread takes at a time."""
        return min(max(_BATCH_CELLS // len(self.parser.parsers), 100), _BATCH_ROWS)

    def _outputs(
        self, names: Sequence[str], X: Any, tallies: list[Tally] | None
    ) -> list[np.ndarray]:
        frame, step = self.parser.frame_of(X), self.batch_rows
        if len(frame) <= step:
            return self._of_batch(names, tallies, frame)
        self.graph.open()  # once, and not by each thread
        batches = (frame.iloc[start : start + step] for start in range(0, len(frame), step))
        parts = map_in_threads(partial(self._of_batch, names, tallies), batches, self.n_jobs)
        return [*map(np.concatenate, zip(*parts, strict=True))]

    def _of_batch(
        self, names: Sequence[str], tallies: list[Tally] | None, frame: pd.DataFrame
    ) -> list[np.ndarray]:
        rows = self.parser.parse(frame)
        if tallies is not None:
            tallies.append(self.unseen.tally(rows))
        if len(frame) < _ROWS_WORTH_ORDERING:
            return self._run(names, rows, self._copied(rows))
        order = similar_together(rows, self.parser, self.norms)
        rows, back = rows.take(order), np.argsort(order)
        return [output[back] for output in self._run(names, rows, self._copied(rows))]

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


@cache
def _parser_reader() -> TypeAdapter[TableParser]:
    return TypeAdapter(TableParser)
