"""Whether new rows will bring entities that the table has, or new ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.checks.agreement import feature_values
from metacleo.checks.time.time_columns import TimeColumn
from metacleo.columns.detection.identifiers import named_like_person, named_like_place
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice

_MANY_ROWS_EACH = 25
_MOSTLY_NEW = 0.8
_MOST_ROWS_COMPARED = 5000


@dataclass(frozen=True)
class Entity:
    name: str
    new_share: float  # of future rows whose entity is not in the table
    time: TimeColumn | None = None  # set if only a split by this time gives that share

    @property
    def recurs(self) -> bool:
        return self.new_share < _MOSTLY_NEW

    def notice(self) -> Notice:
        if self.recurs:
            message = (
                f"Column {self.name!r} is kept, since about {1 - self.new_share:.0%} of new rows "
                "should have a value of it that the table has too. The score is for that mix. If "
                "they will all be new, name it in --group."
            )
            return notice("entity", message, self.name)
        message = (
            f"Rows with the same {self.name!r} tend to have the same label, so a model could look "
            "good just by recognising them. They are kept together in testing and the column is "
            "left out, so the score is for ones the model has never seen. If the same ones will "
            "come again, name it in --trust."
        )
        return notice("group", message, self.name)


def by_dates(
    name: str, codes: np.ndarray, date: TimeColumn | None, rows: np.ndarray
) -> Entity | None:
    """The share of new entities is measured on the latest fifth of the rows."""
    if date is None or np.isnan(times := date.values[rows]).all():
        return None
    is_late = times >= np.nanquantile(times, 0.8)
    if not 0.05 < is_late.mean() < 0.7:
        return None
    share = float(1 - np.isin(codes[is_late], codes[~is_late]).mean())
    return Entity(name, share, date if share > 1.25 * _share_of_singles(codes) + 0.05 else None)


def by_sizes(
    name: str, codes: np.ndarray, table: Table, rows: np.ndarray, constancy: float
) -> Entity:
    """Without dates: entities that keep coming back differ more in their numbers of rows."""
    if named_like_person(name):
        return Entity(name, 1.0)
    sizes = np.bincount(codes)
    # If an entity's label hardly varies, only new entities will need a prediction.
    is_drawn = sizes.var() > 0.4 * (sizes.mean() - 1) and constancy < 0.8
    may_recur = is_drawn or sizes.mean() >= _MANY_ROWS_EACH
    recurs = named_like_place(name) or sizes.var() > 3 * sizes.mean()
    recurs = recurs or (may_recur and not _are_alike(table, name, rows, codes))
    return Entity(name, _share_of_singles(codes) if recurs else 1.0)


def _are_alike(table: Table, name: str, rows: np.ndarray, codes: np.ndarray) -> bool:
    """Whether rows with one code share their other values, as a patient's visits do."""
    order = np.argsort(codes, kind="stable")[:_MOST_ROWS_COMPARED]
    others = np.flatnonzero([source != name for source in table.feature_sources])
    if not len(others):
        return False
    features = others[np.unique(np.linspace(0, len(others) - 1, 30).astype(int))]
    ranks = pd.DataFrame({f: feature_values(table, f, rows[order]) for f in features}).rank()
    values = ranks.fillna(0).to_numpy()
    within = np.square(np.diff(values, axis=0)[np.diff(codes[order]) == 0]).mean(axis=0)
    overall = 2 * values.var(axis=0)
    return bool(overall.any() and np.mean(within[overall > 0] / overall[overall > 0]) < 0.6)


def _share_of_singles(codes: np.ndarray) -> float:
    """Good and Turing's estimate of how many further rows have a value that is new."""
    return float((np.bincount(codes) == 1).sum() / len(codes))
