"""A first reading of a large table, which counts its rows and classes and keeps a few rows."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from metacleo.sources.limits import MAX_CLASSES
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batch import Batch
from metacleo.sources.streaming.batches import Source
from metacleo.sources.values.cells import cells_of, fold

_MOST_LABELS = 20 * MAX_CLASSES  # with more, the label is an amount


class Part(NamedTuple):
    """A batch, and what decides about each of its rows."""

    batch: Batch
    draws: np.ndarray  # random, from 0 to 1; they depend on the seed and the row's place alone
    is_wanted: np.ndarray
    labels: pd.Series
    weights: np.ndarray  # NaN for one that is no number

    @property
    def is_usable(self) -> np.ndarray:
        has_weight = np.isfinite(self.weights) & (self.weights > 0)
        return self.is_wanted & self.labels.notna().to_numpy() & has_weight


@dataclass(frozen=True)
class Rows:
    """The rows of a source that a sample is drawn from."""

    source: Source
    label: str | None
    weight: str | None
    seed: int = 0
    wanted: Callable[[Batch], np.ndarray] = lambda batch: np.ones(len(batch), bool)

    def __iter__(self) -> Iterator[Part]:
        random = np.random.default_rng(self.seed)
        for batch in self.source:
            frame = batch.columns([name for name in (self.label, self.weight) if name])
            labels = frame[self.label] if self.label else pd.Series(np.nan, frame.index)
            yield Part(
                batch, random.random(len(batch)), self.wanted(batch), labels, self.weights_in(frame)
            )

    def weights_in(self, frame: pd.DataFrame) -> np.ndarray:
        if self.weight is None:
            return np.ones(len(frame))
        return pd.to_numeric(frame[self.weight], errors="coerce").to_numpy(float, na_value=np.nan)


def class_keys(labels: pd.Series) -> tuple[list[str], np.ndarray]:
    """The labels without differences of case and spacing, and each row's place among them."""
    cells = cells_of("label", labels)
    return [fold(text) for text in cells.texts], cells.rows


@dataclass
class _Pilot:
    """Rows drawn with equal chances. The chance is halved whenever there are too many."""

    most_rows: int
    chance: float = 1.0
    parts: list[tuple[str, SourceTable, np.ndarray]] = field(default_factory=list)

    def add(self, part: Part) -> None:
        draws = np.where(part.is_wanted, part.draws, 1)
        while sum(len(t) for _, t, _ in self.parts) + (draws < self.chance).sum() > self.most_rows:
            self.chance /= 2
            halved = ((at, table, kept, kept < self.chance) for at, table, kept in self.parts)
            self.parts = [(at, t.filter(on), kept[on]) for at, t, kept, on in halved if on.any()]
        if (is_kept := draws < self.chance).any():
            self.parts.append((part.batch.place, part.batch.table(is_kept), draws[is_kept]))


@dataclass
class Survey:
    rows: Rows
    all_rows: int = 0
    wanted_rows: int = 0
    usable_rows: int = 0  # wanted ones with a label and a weight
    weight: float = 0.0  # of those
    classes: Counter[str] | None = field(default_factory=Counter)  # None if there are too many
    wrong_weight: int | None = None  # the first row whose weight is negative or no number
    pilot: SourceTable = field(init=False)  # wanted rows, drawn with equal chances

    @classmethod
    def of(cls, rows: Rows, pilot_rows: int) -> Self:
        survey, pilot = cls(rows), _Pilot(pilot_rows)
        for part in rows:
            survey._count(part)
            pilot.add(part)
        survey.pilot = rows.source.joined([(place, table) for place, table, _ in pilot.parts])
        return survey

    def _count(self, part: Part) -> None:
        is_usable, batch = part.is_usable, part.batch
        self.all_rows += len(batch)
        self.wanted_rows += int(part.is_wanted.sum())
        self.usable_rows += int(is_usable.sum())
        self.weight += float(part.weights[is_usable].sum())
        is_wrong = (
            part.is_wanted & part.labels.notna().to_numpy() & ~is_usable & (part.weights != 0)
        )
        if is_wrong.any() and not self.wrong_weight:
            self.wrong_weight = batch.start + int(is_wrong.argmax()) + 1
        if self.classes is not None and is_usable.any():
            keys, places = class_keys(part.labels[is_usable])
            for key, count in zip(keys, np.bincount(places).tolist(), strict=True):
                self.classes[key] += count
            self.classes = self.classes if len(self.classes) <= _MOST_LABELS else None
