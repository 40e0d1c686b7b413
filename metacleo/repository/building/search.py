"""Searches a task's twelve ensembles over the pool's out-of-fold predictions."""

from collections import Counter

import numpy as np

from metacleo.ensembles.fusion import FUSIONS
from metacleo.ensembles.gram import residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection
from metacleo.options import TaskKind

SIZES = (5, 10, 15, 20)
# One per seed: how much a low double fault and a high disagreement count beside the Brier score.
_DIVERSITY_WEIGHTS = ((0.0, 0.0), (0.5, 0.05), (1.0, 0.25))
_FUSIONS_TRIED = 4
_USES_PER_FUSION = 2


def search_recipes(selection: Selection) -> dict[str, Recipe]:
    """Recipes by name. Two of one size differ in fusion and in a third of their members."""
    validation = selection.validation
    pool = tuple(validation.members)
    probabilities = validation.stacked(pool)
    gram = residual_gram(probabilities, validation.y, validation.weights)
    task, double_fault = validation.task.target.kind, gram
    if task == "classification":
        wrong = (probabilities.argmax(axis=2) != validation.y).astype(np.float32)
        double_fault = wrong @ wrong.T / wrong.shape[1]
    errors = np.diag(double_fault)
    disagreement = errors[:, None] + errors - 2 * double_fault
    recipes: dict[str, Recipe] = {}
    for size in SIZES:
        rivals: list[list[int]] = []
        for seed, (fault_weight, disagreement_weight) in enumerate(_DIVERSITY_WEIGHTS):
            rng = np.random.default_rng([size, seed, len(validation.y)])
            pair_losses = gram + fault_weight * double_fault - disagreement_weight * disagreement
            chosen = _greedy_members(pair_losses, size, rivals, rng)
            rivals.append(chosen)
            untried = _open_fusions(list(recipes.values()), seed, task)
            fusions = rng.permutation(untried)[:_FUSIONS_TRIED]
            fusion = max(
                map(str, fusions),
                key=lambda name: selection.fitness(selection.supports(name, probabilities[chosen])),
            )
            members = tuple(pool[i] for i in chosen)
            recipes[f"size-{size}-seed-{seed}"] = Recipe(members=members, fusion=fusion)
    return recipes


def _greedy_members(
    pair_losses: np.ndarray, size: int, rivals: list[list[int]], rng: np.random.Generator
) -> list[int]:
    """Adds the member that most lowers the mean loss over all pairs, from a random part."""
    chosen: list[int] = []
    for _ in range(min(size, len(pair_losses))):
        losses = 2 * pair_losses[chosen].sum(axis=0) + np.diag(pair_losses)
        passed_over = (rng.random(len(losses)) < 0.25).astype(int)
        for rival in rivals:
            if len(set(rival) & set(chosen)) >= 2 * size // 3:
                passed_over[rival] = 2
        passed_over[chosen] = 3
        chosen.append(int(np.lexsort((losses, passed_over))[0]))
    return chosen


def _open_fusions(earlier: list[Recipe], of_this_size: int, task: TaskKind) -> list[str]:
    uses = Counter(FUSIONS[recipe.fusion] for recipe in earlier)
    taken = {FUSIONS[recipe.fusion] for recipe in earlier[len(earlier) - of_this_size :]}
    names = {FUSIONS[name]: name for name in reversed(list(FUSIONS))}  # one name per method
    free = {kind: name for kind, name in names.items() if task in kind.tasks and kind not in taken}
    # Amounts have too few methods for that limit.
    return [name for kind, name in free.items() if uses[kind] < _USES_PER_FUSION] or [
        *free.values()
    ]
