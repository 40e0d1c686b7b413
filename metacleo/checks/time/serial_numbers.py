"""Serial numbers, such as those of orders, which rise with time."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from metacleo.columns.detection.identifiers import named_like_id, named_like_row_number
from metacleo.columns.parsed_table import ParsedTable
from metacleo.sources.frames import NUMERIC

_SAMPLE_ROWS = 200  # that rule most columns out. They are spread, since a file may be sorted.
_NUMBERED = re.compile(r"(\D*)(\d{1,15})")


def spread_rows(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _SAMPLE_ROWS]


def serial_numbers(
    parsed: ParsedTable, names: list[str], numbers: dict[str, np.ndarray]
) -> Iterator[tuple[str, np.ndarray]]:
    for name in names:
        is_identifier = parsed.schema.kinds[name] == "identifier"
        values = _identifier_numbers(parsed, name) if is_identifier else numbers.get(name)
        # A row number only repeats the file's order, which may be any.
        if values is None or named_like_row_number(name):
            continue
        is_varied = len(np.unique(some := spread_rows(values))) >= len(some) / 4
        # An order's number may stand on each of its few lines.
        if is_varied and not is_identifier and named_like_id(name):
            distinct, lines = np.unique_counts(values[~np.isnan(values)])
            is_identifier = lines.mean() <= 5 and lines.max() <= 20 and _is_serial(distinct)
        if is_varied and (is_identifier or _is_serial(values)):
            yield name, values


def _identifier_numbers(parsed: ParsedTable, name: str) -> np.ndarray | None:
    """Of ids such as 1042 or T-1042."""
    if parsed.frame[name].dtype.kind in NUMERIC:
        return parsed.frame[name].to_numpy(float, na_value=np.nan)
    cells = parsed.cells(name)
    parts = [_NUMBERED.fullmatch(text) for text in cells.texts[:_SAMPLE_ROWS] if text]
    if not all(parts) or len({part[1] for part in parts if part}) != 1:
        return None
    digits = pd.Series(cells.texts).str.replace(r"^\D*", "", regex=True)
    return pd.to_numeric(digits, errors="coerce").to_numpy(float, na_value=np.nan)[cells.rows]


def _is_serial(values: np.ndarray) -> bool:
    """Whole numbers that fill their range evenly, and repeat far less than measurements would."""
    ordered = np.sort(values[~np.isnan(values)])
    steps = np.diff(ordered)
    if len(ordered) < 50 or (steps == 0).mean() > 0.02 or (ordered % 1).any():
        return False
    by_chance = len(ordered) ** 2 / (2 * np.ptp(ordered))
    # Random draws leave steps that vary as much as their mean.
    is_regular = steps.std() < 0.8 * steps.mean() or by_chance > 5 + 4 * (steps == 0).sum()
    return bool(is_uniform(ordered) and (is_regular or ordered[0] > 10 * np.ptp(ordered)))


def is_uniform(values: np.ndarray) -> bool:
    """Whether the deciles are about evenly spaced."""
    stretches = np.diff(np.nanquantile(values, np.linspace(0, 1, 11)))
    return bool(stretches.max() < 3 * stretches.min())
