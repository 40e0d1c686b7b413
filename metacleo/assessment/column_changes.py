"""Changes in a column after which a model's answers mean little: a new unit, or lost values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.columns.table import Table
from metacleo.columns.table_parser import TableParser
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.runtime.reasons.leading import short_number
from metacleo.runtime.unseen_values import Tally
from metacleo.sources.frames import locate

_FEWEST_VALUES = 20
_SAMPLE_ROWS, _VALUES_TRIED = 200, 20
_LEAST_FACTOR = 1.5  # miles to kilometres is 1.6
_SAME_FACTOR = 0.4  # each decile's log ratio lies within this part of the median one
_SURE = 4.5  # standard errors, since each decile of each column is tried
_MATTERS = 0.01  # of the predictions' variance
_DECILES = np.arange(1, 10) / 10


@dataclass(frozen=True)
class Changes:
    """Each is told in an alarm if it matters to the model, and otherwise in a warning."""

    alarms: list[Notice]
    warnings: list[Notice]
    drift: dict[str, float]


def unreadable_columns(frame: pd.DataFrame, parser: TableParser) -> list[Notice]:
    """An alarm for each column that is now written in a way that the model cannot read.

    A missing column, or a stray value in one that is otherwise as before, is left to fail later.
    """
    sample, notices = frame[:: 1 + len(frame) // _SAMPLE_ROWS], []
    places = [] if _can_read(parser, sample) else locate(parser.columns, list(frame))
    for name, place in zip(parser.columns, places, strict=False):
        if place is None:
            continue
        alone = TableParser(parser.kinds, {name: parser.parsers[name]})
        values = sample.iloc[:, [place]].dropna()[:_VALUES_TRIED]
        readable = sum(_can_read(alone, values[row : row + 1]) for row in range(len(values)))
        if 2 * readable < len(values):
            cause = f"Most values of column {name!r} cannot be read. Has its unit changed?"
            notices.append(notice("unit", cause, name))
    return notices


def _can_read(parser: TableParser, frame: pd.DataFrame) -> bool:
    try:
        parser.parse(frame)
    except MetaCLEOError:
        return False
    return True


def column_changes(winner: Winner, table: Table, tally: Tally, unreadable: list[Notice]) -> Changes:
    assert winner.fingerprint
    predictor, summary = winner.predictor, winner.summary
    drift, training_rows = drifted_columns(winner, table), winner.fingerprint.counts[0].sum()
    # In another unit, even a column of little importance can outweigh the others.
    alarms = {told["column"]: told for told in unreadable}
    for name, values, deciles in zip(
        table.number_sources, table.numbers.T, winner.fingerprint.edges, strict=True
    ):
        known = values[~np.isnan(values)]
        is_measure = summary.kinds[name] == "number" and name not in summary.time_columns
        if is_measure and (name in drift or _has_moved(deciles, known, training_rows)):
            alarms |= {told["column"]: told for told in _change(name, deciles, known)}
    lost, unseen = predictor.unseen.lost(tally), predictor.unseen.notices(tally)
    if sum(predictor.norms[name].importance for name in lost) >= _MATTERS:
        for told in (told for told in unseen if told["column"] in lost):
            name = str(told["column"])
            what = "is mostly new to the model" if tally.unseen.get(name) else "has gone blank"
            alarms.setdefault(name, notice("blank", f"{name!r} {what}. {told['message']}", name))
    warnings = {told["column"]: told for told in [*drift_notices(drift), *unseen]}
    return Changes(
        [*alarms.values()], [w for name, w in warnings.items() if name not in alarms], drift
    )


def drifted_columns(winner: Winner, table: Table) -> dict[str, float]:
    """Each one's stability index. Dates always move on, and are left out."""
    assert winner.fingerprint
    return {
        name: index
        for name, index in winner.fingerprint.drift(table).items()
        if winner.summary.kinds[name] != "date" and name not in winner.summary.time_columns
    }


def drift_notices(drift: dict[str, float]) -> list[Notice]:
    return [
        notice("drift", f"Column {name!r} has drifted (stability index {index:.2f}).", name)
        for name, index in drift.items()
    ]


def _has_moved(deciles: np.ndarray, values: np.ndarray, training_rows: int) -> bool:
    """A skewed column can double with a small stability index, but its deciles still tell."""
    ordered, count = np.sort(values), max(len(values), 1)
    below, up_to = (ordered.searchsorted(deciles, side) / count for side in ("left", "right"))
    errors = np.sqrt(_DECILES * (1 - _DECILES) * (1 / count + 1 / training_rows))
    return bool((np.maximum(below - _DECILES, _DECILES - up_to) > _SURE * errors).any())


def _change(name: str, before: np.ndarray, values: np.ndarray) -> list[Notice]:
    """`before` are the deciles in training."""
    if len(values) < _FEWEST_VALUES:
        return []
    now = np.quantile(values, _DECILES, method="inverted_cdf")
    if not values.any() and np.count_nonzero(before) > len(before) / 2:
        return [notice("blank", f"Column {name!r} has gone blank: it holds only zeros.", name)]
    low, high = before[0], before[-1]
    if factor := _factor(before, now):
        size = f"{short_number(factor)} times" if factor > 1 else f"1/{short_number(1 / factor)} of"
        told = f"are about {size} those in training"
    elif low < high and not low - (high - low) <= now[4] <= high + (high - low):
        told = (
            f"lie around {short_number(now[4])}, and in training most lay between "
            f"{short_number(low)} and {short_number(high)}"
        )
    else:
        return []
    return [notice("unit", f"The values of column {name!r} {told}. Has its unit changed?", name)]


def _factor(before: np.ndarray, now: np.ndarray) -> float | None:
    """By which all deciles have grown or shrunk alike. A season or a new mix of rows does not."""
    # Where signs are mixed, the ratios near zero are noise.
    least = np.abs(before).max() / 3 * (before[0] < 0 < before[-1])
    telling = (np.abs(before) > least) & (before * now > 0)
    if telling.sum() < 2:
        return None
    logs = np.log(now[telling] / before[telling])
    middle = float(np.median(logs))
    are_alike = np.abs(logs - middle).max() <= _SAME_FACTOR * abs(middle)
    return float(np.exp(middle)) if are_alike and abs(middle) >= np.log(_LEAST_FACTOR) else None
