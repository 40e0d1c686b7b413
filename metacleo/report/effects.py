"""How the prediction moves with one column, on average over some rows: partial dependence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from markupsafe import Markup

from metacleo.checks.task import Task
from metacleo.columns.five_rows import MIN_ROWS, sorted_summary
from metacleo.columns.table import MISSING, Table
from metacleo.report.drawing import BLUE, chart, inline_svg
from metacleo.report.feature_names import level_names
from metacleo.targets.scores import are_amounts

_COLUMNS = 4
_ROWS = 100
_QUANTILES = np.linspace(0.025, 0.975, 11)
_CATEGORIES = 7
_SAMPLE_ROWS = 5000
_HEIGHT = 170


@dataclass(frozen=True)
class Effect:
    column: str
    values: list[float] | list[str]
    predictions: list[float]
    svg: Markup | None = None  # of a number


def effects(
    task: Task, given: pd.DataFrame, columns: Iterable[str], predict: Callable[[Table], np.ndarray]
) -> list[Effect]:
    """Of the first few `columns` that are numbers or categories."""
    sample = task.table.take(slice(None, None, 1 + len(task) // _SAMPLE_ROWS))
    rows = np.linspace(0, len(sample) - 1, min(_ROWS, len(sample))).astype(int)
    found = []
    for name in islice((n for n in columns if task.kinds[n] in ("number", "category")), _COLUMNS):
        values: list[float] | list[str]
        if name in sample.code_sources:
            values, tables = _of_category(sample, rows, name, level_names(task, given, name))
        else:
            values, tables = _of_number(sample, rows, name)
        if len(values) > 1:
            means = predict(tables).reshape(-1, len(rows)).mean(axis=1)
            found.append(Effect(name, values, means.tolist()))
    shown = [prediction for effect in found for prediction in effect.predictions]
    return [
        one if isinstance(one.values[0], str) else _drawn(one, shown, are_amounts(task.y))
        for one in found
    ]


def _of_number(sample: Table, rows: np.ndarray, name: str) -> tuple[list[float], Table]:
    place = sample.number_sources.index(name)
    ordered = sorted_summary(sample.numbers[:, [place]], MIN_ROWS)
    ordered = ordered[~np.isnan(ordered)]
    values = np.unique(ordered[(_QUANTILES * len(ordered)).astype(int)] if len(ordered) else [])
    varied = sample.take(np.tile(rows, len(values)))
    varied.numbers[:, place] = values.repeat(len(rows))
    return values.tolist(), varied


def _of_category(
    sample: Table, rows: np.ndarray, name: str, names: dict[int, str]
) -> tuple[list[str], Table]:
    place = sample.code_sources.index(name)
    codes = [code for code in names if code != MISSING][:_CATEGORIES]
    varied = sample.take(np.tile(rows, len(codes)))
    varied.codes[:, place] = np.repeat(codes, len(rows))
    if name in sample.number_sources:  # the ranks of an ordered category
        rank = sample.number_sources.index(name)
        firsts = [(sample.codes[:, place] == code).argmax() for code in codes]
        varied.numbers[:, rank] = sample.numbers[firsts, rank].repeat(len(rows))
    return [names[code] for code in codes], varied


def _drawn(effect: Effect, shown: list[float], is_amount: bool) -> Effect:
    """All on one scale, so that a weak effect looks weak."""
    with chart("", "", shares="" if is_amount else "y", height=_HEIGHT) as axes:
        axes.plot(effect.values, effect.predictions, "o-", color=BLUE, linewidth=2, markersize=4)
        axes.update_datalim([(effect.values[0], min(shown)), (effect.values[0], max(shown))])
        axes.margins(y=0.1)
        return replace(effect, svg=inline_svg(axes, "The prediction against the column"))
