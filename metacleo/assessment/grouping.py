"""The rows of a table in a few named groups, by the values of one column."""

from itertools import pairwise

import numpy as np
import pandas as pd

from metacleo.columns.five_rows import MIN_ROWS, sorted_summary
from metacleo.runtime.reasons.leading import short_number
from metacleo.sources.frames import NUMERIC
from metacleo.sources.values.cells import cells_of

_MOST_GROUPS = 24
_FEW_NUMBERS = 12
_RANGES = 5
_BLANK, _OTHERS = "(blank)", "(all others)"


def groups_of(column: pd.Series) -> dict[str, np.ndarray]:
    """The places of each group's rows. No group has fewer than five, so a few may be in none."""
    has_order = column.dtype.kind in NUMERIC + "M"
    if column.dtype.kind == "M":
        codes, names = _periods(column)
    elif has_order and column.nunique() > _FEW_NUMBERS:
        codes, names = _ranges(column.to_numpy(float, na_value=np.nan))
    else:
        codes, names = _values(column)
    sizes = np.bincount(codes, minlength=len(names))
    named = np.argsort(-sizes, kind="stable")[: min(_MOST_GROUPS, (sizes >= MIN_ROWS).sum())]
    groups = {
        names[code]: np.flatnonzero(codes == code)
        for code in (np.sort(named) if has_order else named)
    }
    others = np.flatnonzero(~np.isin(codes, named))
    return groups | ({_OTHERS: others} if len(others) >= MIN_ROWS else {})


def _values(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Numbers come in their order."""
    cells = cells_of(str(column.name), column)
    texts = pd.Series([text or _BLANK for text in cells.texts])
    order = pd.to_numeric(texts, errors="coerce").sort_values(kind="stable").index
    names = pd.Index(texts[order].unique())
    return names.get_indexer(texts)[cells.rows], names.tolist()


def _periods(dates: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Days, months or years: the finest of which there are few enough."""
    local = dates.dt.tz_localize(None)
    for length in "DMY":
        codes, periods = pd.factorize(local.dt.to_period(length), sort=True)
        if len(periods) < _MOST_GROUPS:
            break
    return np.where(codes < 0, len(periods), codes), [*map(str, periods), _BLANK]


def _ranges(numbers: np.ndarray) -> tuple[np.ndarray, list[str]]:
    known = sorted_summary(numbers[np.isfinite(numbers), None], MIN_ROWS)[:, 0]
    quantiles = known[np.arange(1, _RANGES) * len(known) // _RANGES]
    texts = list(dict.fromkeys(map(short_number, quantiles)))
    edges = [float(text.replace(",", "")) for text in texts]
    between = (f"over {low} to {high}" for low, high in pairwise(texts))
    names = [f"up to {texts[0]}", *between, f"over {texts[-1]}", _BLANK]
    return np.where(np.isnan(numbers), len(names) - 1, np.searchsorted(edges, numbers)), names
