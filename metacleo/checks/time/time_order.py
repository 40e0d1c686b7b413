"""Whether rows must be validated in order of time, and which features only rise with it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from metacleo.checks.probe import Gain, Probe, probe_rows
from metacleo.checks.time.time_columns import TimeColumn
from metacleo.columns.parsers import DateParser
from metacleo.columns.schema import Schema
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice

FEWEST_ROWS = 100
# From here on, the later rows alone are all the validation rows that a fit would use.
_PLENTY_OF_ROWS = 50_000
_BLOCKS = (0.5, 0.75, 1.0)  # where the probe's later rows begin and end
# As a share of the error, and in standard errors. The less surely a column is a time, the more.
_LEAST_GAIN = {"date": (0.01, 2.5), "period": (0.03, 3.0), "serial": (0.04, 3.5)}
_MOST_RISING = 5
_SORTED_BY_CLASS = 0.25  # of the label's variance, explained by the order alone


class Timeline:
    """A sample of rows in the order of one column, with a probe to measure what that order does."""

    def __init__(self, column: TimeColumn, table: Table, y: np.ndarray, rows: np.ndarray) -> None:
        """`rows` are in random order, and independent of each other but for their time."""
        self.column, self._rows = column, len(rows)
        rows = rows[~np.isnan(column.values[rows])][: probe_rows(table)]
        rows = rows[np.argsort(column.values[rows], kind="stable")]
        times, self._table = column.values[rows], table.take(rows)
        starts = times[(np.array(_BLOCKS[:-1]) * len(rows)).astype(int)]
        # A block begins where the time changes, and after the rows of the earliest time.
        earliest = np.searchsorted(times, times[0], side="right")
        starts = np.unique(np.maximum(np.searchsorted(times, starts), earliest))
        ends = [*starts[1:], len(rows)]
        self._blocks = [np.arange(a, b) for a, b in zip(starts, ends, strict=True) if 0 < a < b]
        self._rising = self._rising_features() if self._blocks else []
        self._probe = Probe.of(self._table, y[rows], self._rising)
        self._forward: dict[tuple[int, ...], np.ndarray] = {}

    def matters(self) -> bool:
        """Whether later rows are harder to predict from earlier ones than from a shuffled part."""
        if not self._blocks or self._follows_the_label():
            return False
        if self.column.kind == "date" and self._rows >= _PLENTY_OF_ROWS:
            return True
        rng, later = np.random.default_rng(0), np.concatenate(self._blocks)
        shuffled = np.empty((len(self._table), self._probe.truth.shape[1]))
        # Each forest gets as many rows as the one that predicts the same block from the past.
        parts = np.split(
            rng.permutation(later), [block[0] - later[0] for block in self._blocks[1:]]
        )
        for block, held in zip(self._blocks, parts, strict=True):
            others = rng.permutation(np.setdiff1d(np.arange(len(shuffled)), held))
            shuffled[held] = self._probe.residuals(others[: block[0]], held)
        gain = Gain.of(shuffled[later], self._later_residuals(()))
        return gain.exceeds(*_LEAST_GAIN[self.column.kind])

    def _follows_the_label(self) -> bool:
        """Serial numbers that follow the label tell how the table was collected, not when."""
        if self.column.kind != "serial":
            return False
        truth = self._probe.truth
        means = np.array([part.mean(axis=0) for part in np.array_split(truth, 10)])
        return bool(means.var(axis=0).sum() > _SORTED_BY_CLASS * truth.var(axis=0).sum())

    def outgrown(self, trusted: Collection[str]) -> list[int]:
        """The features that later rows exceed, and that are of no help on those rows."""
        sources = self._table.number_sources
        rising = [feature for feature in self._rising if sources[feature] not in trusted]
        if len(rising) == self._table.width:
            return []
        if self._follows_the_label():
            return [feature for feature in rising if sources[feature] in self.column.names]
        return [feature for feature in rising if not self._helps(feature, rising)]

    def _helps(self, feature: int, rising: list[int]) -> bool:
        without = self._later_residuals(tuple(rising))
        with_it = self._later_residuals(tuple(other for other in rising if other != feature))
        if (
            self.column.kind == "serial"
            and self._table.number_sources[feature] in self.column.names
        ):
            # It must rank the rows within a block: shifting class shares may come from the filing.
            return self._correlation(with_it) > self._correlation(without) + 0.02
        # It must help in every block, since one may be luck.
        cuts = np.cumsum([len(block) for block in self._blocks])[:-1]
        gains = map(Gain.of, np.split(with_it, cuts), np.split(without, cuts), strict=True)
        return all(gain.exceeds(0.01, 1) for gain in gains)

    def _correlation(self, residuals: np.ndarray) -> float:
        """The correlation of predictions and labels, within each block."""
        truth = self._probe.truth[np.concatenate(self._blocks)]
        cuts = np.cumsum([len(block) for block in self._blocks])[:-1]
        predicted, true = (
            np.concatenate([part - part.mean(axis=0) for part in np.split(values, cuts)]).ravel()
            for values in (residuals + truth, truth)
        )
        return float(predicted @ true / (np.linalg.norm(predicted) * np.linalg.norm(true) + 1e-9))

    def _later_residuals(self, without: tuple[int, ...]) -> np.ndarray:
        if without not in self._forward:
            parts = [self._probe.residuals(np.arange(b[0]), b, without) for b in self._blocks]
            self._forward[without] = np.concatenate(parts)
        return self._forward[without]

    def _rising_features(self) -> list[int]:
        """Those in which the later rows lie outside the range of the first half."""
        numbers = self._table.numbers
        early = numbers[: self._blocks[0][0]]
        is_beyond = (numbers > np.fmax.reduce(early)) | (numbers < np.fmin.reduce(early))
        soon, at_last = (is_beyond[self._blocks[end]].mean(axis=0) for end in (0, -1))
        own = np.isin(self._table.number_sources, self.column.names)
        # A temperature also leaves its range from winter to summer, but not as steadily.
        rises = np.where(own, at_last > 0.7, (at_last > 0.9) & (soon > 0.6))
        order = np.argsort(-(at_last + own), kind="stable")
        return order[rises[order]][:_MOST_RISING].tolist()


def without_features(schema: Schema, table: Table, features: list[int]) -> tuple[Schema, Table]:
    """A date loses only the parts named. A text keeps its topics, which only work together."""
    parsers, sources, gone = dict(schema.parser.parsers), table.number_sources, []
    for name in dict.fromkeys(sources[feature] for feature in features):
        parser, first = parsers[name], sources.index(name)
        own = [feature for feature in features if sources[feature] == name]
        if len(own) == parser.width and not parser.vocabulary:
            del parsers[name]
        elif isinstance(parser, DateParser):
            parts = tuple(p for place, p in enumerate(parser.parts, first) if place not in own)
            parsers[name] = replace(parser, parts=parts)
        else:
            continue
        gone += own
    reduced = replace(schema.parser, parsers=parsers)
    texts = {name: table.texts[name] for name in reduced.text_columns}
    numbers = np.delete(table.numbers, gone, axis=1) if gone else table.numbers
    return replace(schema, parser=reduced), reduced.table(numbers, table.codes, texts)


def assumed_time_notice(column: TimeColumn) -> Notice:
    message = (
        f"Rows are taken to arise in the order of {column.title}, so the model is tested on later "
        "rows than it learned from. Name another column in --time, or give --time none to shuffle."
    )
    return notice("time", message, column.names[0])


def outgrown_notice(name: str) -> Notice:
    message = (
        f"Column {name!r} is left out: later rows will exceed its values, and it does not help to "
        "predict them. To use it anyway, name it in --trust."
    )
    return notice("rising", message, name)
