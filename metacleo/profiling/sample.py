"""The capped sample of a task that meta-features are measured on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from metacleo.profiling.sampling import filled, first_levels, indicators, renumbered
from metacleo.tables.table import Table

# Values move with these caps, so stored profiles have to be rebuilt when one changes.
ROWS = 2000
WIDTH = 100
LEVELS = 10


@dataclass(frozen=True)
class Sample:
    """Stratified rows and random varying columns, without gaps. A meta-feature's argument."""

    whole_table: Table
    whole_y: np.ndarray
    rows: np.ndarray  # from `sample_rows`
    width: int = WIDTH

    @cached_property
    def y(self) -> np.ndarray:
        return renumbered(self.whole_y[self.rows])

    @cached_property
    def table(self) -> Table:
        table = self.whole_table.take(self.rows)
        known = np.hstack([table.numbers, np.where(table.codes < 0, np.nan, table.codes)])
        varying = np.flatnonzero(np.fmax.reduce(known) > np.fmin.reduce(known))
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

    def narrowed(self, rows: int, width: int) -> "Sample":
        return replace(self, rows=self.rows[:rows], width=width)


def summarised(name: str, values: np.ndarray) -> dict[str, float]:
    """The two summaries that pymfe gives of a measure with several values."""
    return {
        f"{name}.mean": values.mean() if len(values) else np.nan,
        f"{name}.sd": values.std(ddof=1) if len(values) > 1 else np.nan,
    }


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else np.nan
