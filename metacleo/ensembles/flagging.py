"""Carries a threshold that flags a share of new rows from the fold models to the final ones.

The final models are more or less confident, so the same threshold would flag another share. The
share that a model flags of its own training rows stays about the same, so that is matched.
"""

from dataclasses import replace

import numpy as np

from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.selection import ScoredRecipe, Selection
from metacleo.graph.operations import NUMPY
from metacleo.targets.decision import Rule

_FLAGGED_ROWS = 400  # enough to place a threshold to within a few percent of its share
_MOST_ROWS = 40_000


def with_share_flagged(
    ensemble: FittedEnsemble, selection: Selection, winner: ScoredRecipe
) -> FittedEnsemble:
    validation, goal = selection.validation, selection.goal
    if not goal.flag_share or goal.scorer.positive is None:
        return ensemble
    task, folds = validation.task, validation.folds
    size = int(min(_FLAGGED_ROWS / min(goal.flag_share, 1 - goal.flag_share), _MOST_ROWS))

    def probabilities(model: FittedEnsemble, rows: np.ndarray) -> np.ndarray:
        return selection.recalled(model.forward(NUMPY, task.table.take(rows)), rows)

    def latest(rows: np.ndarray, count: int) -> np.ndarray:
        """The latest rows, which are most like new ones. Without a time, that is any sample."""
        return np.sort(rows)[-min(count, len(rows) // (1 if task.times is None else 2) + 1) :]

    flagged, total = 0.0, 0.0
    for place, fold in enumerate(folds):
        models = {m: validation.members[m].folds[place : place + 1] for m in winner.recipe.members}
        rows = latest(fold.training_rows, 2 * size // len(folds))
        answers = probabilities(selection.fitted(winner, models), rows)
        is_flagged = winner.rule(answers, selection.lots(rows)) == goal.scorer.positive
        flagged, total = flagged + task.weights[rows] @ is_flagged, total + task.weights[rows].sum()

    rows = latest(np.arange(len(task)), size)
    lots = selection.lots(rows)
    assert lots is not None
    answers = probabilities(ensemble, rows)
    unmoved = np.average(
        winner.rule(answers, lots) == goal.scorer.positive, weights=task.weights[rows]
    )
    # The final model fits its rows more closely, so the full correction would overshoot.
    share = (2 * flagged / total + unmoved) / 3
    rule = Rule.flagging(share, goal.scorer.positive, answers, task.weights[rows], lots)
    return replace(ensemble, rule=rule)
