"""A row's strongest contributions, in words."""

from typing import Any

import numpy as np
import pandas as pd

from metacleo.sources.frames import locate
from metacleo.sources.values.cells import cell_text

_LONGEST_VALUE = 60


def short_number(value: float, sign: str = "") -> str:
    """Three digits, or all that are before the point."""
    return f"{value:{sign},.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:{sign}.3g}"


def reason_names(count: int) -> list[str]:
    return [f"reason_{place + 1}" for place in range(count)]


def reasons_in_words(
    frame: pd.DataFrame, contributions: pd.DataFrame, count: int, are_amounts: bool
) -> pd.DataFrame:
    """Such as `calls = 7 (+0.21)`, the strongest first. A column without effect is no reason."""
    names, values = contributions.columns.tolist(), contributions.to_numpy()
    columns = [frame.iloc[:, place].array for place in locate(names, list(map(str, frame)))]
    strongest = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :count]
    texts = np.full((len(values), count), "", object)
    for (row, rank), place in np.ndenumerate(strongest):
        if abs(effect := values[row, place]) > 1e-9 * np.abs(values[row]).max():
            digits = 2 if abs(effect) >= 0.01 else 4
            shown = short_number(effect, "+") if are_amounts else f"{effect:+.{digits}f}"
            value = f"= {text}" if (text := short_text(columns[place][row])) else "is blank"
            texts[row, rank] = f"{names[place]} {value} ({shown})"
    return pd.DataFrame(texts, frame.index, reason_names(count), dtype="str")


def short_text(cell: Any) -> str:
    """On one line, and empty for a gap."""
    text = f"{cell:.10g}" if isinstance(cell, float) and cell == cell else cell_text(cell)
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
