"""The parts of a fit's report that take time: the profile, the charts and the columns' effects."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metacleo.assessment.segments import weak_spots
from metacleo.autologging import without_autologging
from metacleo.columns.table import Table
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.graph.operations import NUMPY
from metacleo.profiling.task_profile import task_profile
from metacleo.report.coefficients import coefficients
from metacleo.report.effects import effects
from metacleo.report.quality import quality
from metacleo.report.ranking import ranking
from metacleo.report.rules import rules
from metacleo.report.summaries import importance_bars
from metacleo.training.workers import workers

_COLUMNS_SEARCHED_FOR_WEAK_SPOTS = 6


class Measured(NamedTuple):
    profile: dict[str, float]  # the table's full one
    sections: dict[str, Any]  # for the page's template


def measure(
    diagnostics: FitDiagnostics,
    table: pd.DataFrame,
    leaderboard: list[dict[str, Any]],
    n_jobs: int | None,
) -> Measured:
    """`table` has the rows as they were given."""
    task, scorer = diagnostics.task, diagnostics.scorer
    with workers(n_jobs) as executor:
        profile = executor.submit(task_profile, task.table, task.y)
        bars = importance_bars(executor.submit(diagnostics.importances).result())
        whole_profile = profile.result() | diagnostics.profile
    names = [str(name) for name in task.target.names]
    leading = [name for name, _ in bars[:_COLUMNS_SEARCHED_FOR_WEAK_SPOTS]]
    held = table[leading].iloc[task.positions[diagnostics.winner_rows]]
    sections = {
        **quality(diagnostics.outcome, scorer, names, getattr(task.target, "strays", ())),
        **_drivers(diagnostics, table, bars, names),
        "weak_spots": weak_spots(held, diagnostics.winner_outcome, scorer),
        "ranking": ranking(leaderboard, scorer, diagnostics.chosen_by == "score"),
    }
    return Measured(whole_profile, sections)


@without_autologging()
def _drivers(
    diagnostics: FitDiagnostics,
    given: pd.DataFrame,
    bars: list[tuple[str, float]],
    names: list[str],
) -> dict[str, Any]:
    task, final, positive = diagnostics.task, diagnostics.ensemble, diagnostics.scorer.positive
    followed = positive
    if names and followed is None:
        followed = int(task.target.shares(task.y, task.weights).argmax())

    def predict(ensemble: FittedEnsemble, table: Table) -> np.ndarray:
        answers = ensemble.forward(NUMPY, table)
        return ensemble.rule(answers) if followed is None else answers[:, followed]

    quickest = final if final.only_model else diagnostics.fold_ensemble
    return {
        "importances": bars,
        "followed": None if followed is None else names[followed],
        "effects": effects(task, given, [name for name, _ in bars], partial(predict, quickest)),
        "formula": coefficients(task, given, final, positive),
        "rules": rules(task, given, final, partial(predict, final)),
    }
