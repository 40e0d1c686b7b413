"""Cuts a recipe down to a limit on what its members cost together."""

from collections.abc import Callable

import numpy as np

from metacleo.ensembles.gram import brier_of, greedy_weights, residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member
from metacleo.training.validation import Validation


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
        others = [np.delete(np.arange(len(members)), place) for place in range(len(members))]
        grams = np.stack([gram[np.ix_(kept, kept)] for kept in others])
        losses = brier_of(greedy_weights(grams), grams)
        harm = losses - losses.min() + 1e-3 * losses.min() + 1e-12
        dropped = int(np.argmax([cost(member) for member in members] / harm))
        members, gram = tuple(members[place] for place in others[dropped]), grams[dropped]
    # Other fusions take a time of their own.
    return Recipe(members=members, fusion="spread_weights")
