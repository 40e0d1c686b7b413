"""Predicts what each further member would add to the members fitted so far."""

import numpy as np

from metacleo.ensembles.gram import spread_weights
from metacleo.metalearning.planning.past_results import PastResults, among, log_brier
from metacleo.metalearning.planning.task_model import TaskModel
from metacleo.training.shape import Shape


def expected_gains(
    past_results: PastResults, task_model: TaskModel, members: list[int]
) -> np.ndarray:
    """For each member of the pool, the expected fall in log Brier score from mixing it in.

    A member that is as likely to help as not still promises something, since it can be left out.
    """
    pulls = past_pulls(past_results, members)
    outcomes = task_model.outcomes(pulls)
    if fits := past_results.fits:
        outcomes = outcomes + task_model.correction(pulls, past_pulls(fits.results, members))
    return task_model.likelihoods @ np.square(np.maximum(outcomes, 0))


def past_pulls(past_results: PastResults, members: list[int]) -> np.ndarray:
    """(tasks, pool): the root of each member's gain; negative if its best weight would be.

    Most gains are zero and a few are large. This also tells how far off the zeros were, so it is
    far easier to predict.
    """
    shapes = Shape(*past_results.shapes.T)
    grams = past_results.pooled_gram
    weights = spread_weights(
        among(past_results.selection_gram, members), shapes.held_rows * shapes.folds
    )
    overlap = np.vecmat(weights, grams[:, members])
    # At a share s of the new member, the Brier score is now - 2 s slope + s^2 curve.
    now = np.vecdot(overlap[:, members], weights)[:, None]
    slope = now - overlap
    curve = np.maximum(now - 2 * overlap + np.diagonal(grams, axis1=1, axis2=2), 1e-9)
    share = np.clip(slope / curve, -1, 1)
    then = np.maximum(now - share * (2 * slope - share * curve), 0)
    return np.sign(slope) * np.sqrt(np.clip(log_brier(now) - log_brier(then), 0, 1))
