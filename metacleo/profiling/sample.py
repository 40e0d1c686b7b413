"""The capped sample of a task that meta-features are measured on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from metacleo.columns.row_hashes import row_keys
from metacleo.columns.table import MISSING, Table
from metacleo.targets.strata import Strata, renumbered

# Values move with these caps, so stored profiles have to be rebuilt when one changes.
ROWS = 2000
WIDTH = 100
LEVELS = 10
_LARGEST = 1e30  # beyond this, fourth moments and single-precision trees overflow


@dataclass(frozen=True)
class Sample:
    """Stratified rows and random varying columns, without gaps. A meta-feature's argument."""

    whole_table: Table
    whole_y: np.ndarray
    rows: np.ndarray  # from `sample_rows`
    width: int = WIDTH
    min_rows: int = 1  # minima, medians and the like must be means of at least so many rows

    @cached_property
    def y(self) -> np.ndarray:
        return renumbered(self.whole_y[self.rows])

    @cached_property
    def table(self) -> Table:
        table = self.whole_table.take(self.rows)
        known = np.hstack([table.numbers, np.where(table.codes < 0, np.nan, table.codes)])
        has_enough = np.count_nonzero(~np.isnan(known), axis=0) >= self.min_rows
        varying = np.flatnonzero(has_enough & (np.fmax.reduce(known) > np.fmin.reduce(known)))
        drawn = np.random.default_rng(0).permutation(varying)
        count = table.numbers.shape[1]
        widths = np.r_[np.ones(count), np.minimum(table.levels, LEVELS) - 1]
        kept = np.sort(drawn[np.cumsum(widths[drawn]) <= self.width])
        numbers, codes = kept[kept < count], kept[kept >= count] - count
        return filled(
            replace(
                table,
                numbers=table.numbers[:, numbers],
                codes=np.minimum(table.codes[:, codes], LEVELS - 1),
                number_sources=tuple(table.number_sources[i] for i in numbers),
                code_sources=tuple(table.code_sources[i] for i in codes),
            )
        )

    @cached_property
    def encoded(self) -> np.ndarray:
        """The numbers, then each category as 0/1 columns without its first level."""
        hot = np.delete(indicators(self.table), first_levels(self.table), axis=1)
        return np.hstack([self.table.numbers, hot])

    def narrowed(self, rows: int, width: int) -> Sample:
        return replace(self, rows=self.rows[:rows], width=width)


def summarised(name: str, values: np.ndarray) -> dict[str, float]:
    """The two summaries that pymfe gives of a measure with several values."""
    return {
        f"{name}.mean": values.mean() if len(values) else np.nan,
        f"{name}.sd": values.std(ddof=1) if len(values) > 1 else np.nan,
    }


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else np.nan


def stratified_rows(keys: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """At most `size` rows, drawn by their content's `keys` and not by their position.

    Every prefix of the result is a stratified sample too, with two rows of each class first.
    """
    by_key = np.argsort(keys)
    strata = Strata.of(y[by_key])
    counts, starts = strata.sizes, strata.starts
    rng = np.random.default_rng(0)
    rows, priorities = [], []
    for code in np.argsort(-counts, kind="stable")[: min(size, np.count_nonzero(counts))]:
        count = counts[code]
        drawn = rng.choice(count, min(count, size * count // len(y) + 2), replace=False)
        rank = np.arange(len(drawn))
        rows.append(by_key[strata.order[starts[code] + drawn]])
        priorities.append(np.where(rank < 2, 0, (rank + 0.5) / count))
    return np.concatenate(rows)[np.argsort(np.concatenate(priorities), kind="stable")[:size]]


def sample_rows(table: Table, y: np.ndarray, size: int) -> np.ndarray:
    return stratified_rows(row_keys(table), y, size)


def filled(table: Table) -> Table:
    """`table` with medians and commonest categories in its gaps, and no unused category."""
    numbers = np.clip(table.numbers, -_LARGEST, _LARGEST)
    gaps = np.isnan(numbers)
    for column in np.flatnonzero(gaps.any(axis=0)):
        known = numbers[~gaps[:, column], column]
        numbers[gaps[:, column], column] = np.median(known) if len(known) else 0
    codes = np.where(table.codes == MISSING, 0, table.codes)
    for values in codes.T:
        values[:] = renumbered(values)
    return replace(table, numbers=numbers, codes=codes, levels=tuple(codes.max(axis=0) + 1))


def indicators(table: Table) -> np.ndarray:
    """One boolean column for every level of every category of a filled table."""
    hot = np.zeros((len(table), sum(table.levels)), dtype=bool)
    np.put_along_axis(hot, table.codes + first_levels(table), True, axis=1)
    return hot


def first_levels(table: Table) -> np.ndarray:
    """Where each category's columns begin in `indicators`."""
    levels = np.array(table.levels, dtype=int)
    return np.cumsum(levels) - levels
