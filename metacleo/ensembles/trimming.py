"""Cuts a recipe down: to a limit on what its members cost, or to the members that matter."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from metacleo.ensembles.fusion.stacking import SignedStacking
from metacleo.ensembles.gram import brier_of, greedy_weights, residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member
from metacleo.options import DEFAULT_BUDGET
from metacleo.training.validation import Validation

_ROWS_TO_TELL = 5000  # with fewer, a member that seems idle still steadies the ensemble
_LEAST_SLOPE = 0.05
_NEGLIGIBLE = 0.001  # of the error, or of what the model explains if that is less


def trimmed(
    recipe: Recipe, validation: Validation, cost: Callable[[Member], float], limit: float
) -> Recipe:
    """Drops the members that give least for their cost; at the least, the cheapest stays."""
    members = recipe.members
    if sum(map(cost, members)) <= limit:
        return recipe
    members = tuple(m for m in members if cost(m) <= limit) or (min(members, key=cost),)
    gram = residual_gram(validation.stacked(members), validation.y, validation.weights)
    while len(members) > 1 and sum(map(cost, members)) > limit:
        grams, losses = _without_each(gram)
        harm = losses - losses.min() + 1e-3 * losses.min() + 1e-12
        dropped = int(np.argmax([cost(member) for member in members] / harm))
        members, gram = members[:dropped] + members[dropped + 1 :], grams[dropped]
    # Other fusions take a time of their own.
    return Recipe(members=members, fusion="spread_weights")


def without_idle(recipe: Recipe, validation: Validation) -> Recipe:
    """Drops members that together gain next to nothing. Each would cost a refit of a tall table."""
    members, y, weights = recipe.members, validation.y, validation.weights
    if recipe.fusion == "signed_stacking":
        sizes = np.abs(SignedStacking().fit(validation.stacked(members), y, weights).slopes)
        kept = compress(members, sizes >= min(_LEAST_SLOPE, sizes.max()))
        return Recipe(members=tuple(kept), fusion=recipe.fusion)
    if len(validation.rows) < _ROWS_TO_TELL or recipe.fusion != "spread_weights":
        return recipe
    gram = residual_gram(validation.stacked(members), y, weights)
    error = float(brier_of(greedy_weights(gram), gram))
    explained = validation.task.target.baseline_error(y, weights) - error
    share = _NEGLIGIBLE * min(1, DEFAULT_BUDGET / validation.deadline.work)
    while len(members) > 1:
        grams, losses = _without_each(gram)
        dropped = int(losses.argmin())
        if losses[dropped] > error + share * min(error, explained):
            break
        members, gram = members[:dropped] + members[dropped + 1 :], grams[dropped]
    return Recipe(members=members, fusion=recipe.fusion)


def _without_each(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each member, the Gram matrix of the others and their best Brier score."""
    grams = np.stack([np.delete(np.delete(gram, i, 0), i, 1) for i in range(len(gram))])
    return grams, brier_of(greedy_weights(grams), grams)
