"""Six ensembles that share their members' fits, against cross-validating each by itself.

python -m benchmarks.sharing
Both sides use the same learners, five folds and all cores. The shared side is a whole fit, so it
also pays for the profile, the choice of winner, its honest score and its refit.
"""

import time

from benchmarks.tasks import task_index, train_and_test
from metacleo.ensembles.selection import Selection
from metacleo.fitting import fit_table
from metacleo.options import Options
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
from metacleo.training.deadline import Deadline
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers

TASKS = ("diabetes", "credit-g", "ilpd", "eucalyptus", "cells")


def compare(name: str) -> tuple[float, float]:
    X, _, y, _ = train_and_test(name)
    repository = SeedRepository([task_index().family[name]])
    options = Options(strategy="nearest", top_h=6, time_budget=600)
    start = time.perf_counter()
    diagnostics = fit_table(Examples(X, y, None, {}), options, repository).diagnostics
    shared = time.perf_counter() - start
    start, task = time.perf_counter(), diagnostics.task
    for recipe in diagnostics.recipes.values():
        deadline = Deadline()
        with workers(-1) as executor:
            validation = Validation(task, 0, executor, deadline)
            validation.add(dict.fromkeys(recipe.members, FitLimits()))
            Selection(validation, task.goal(options)).scored(recipe)
    return shared, time.perf_counter() - start


def main() -> None:
    compare("iris")  # imports are not fitting time
    for name in TASKS:
        shared, separate = compare(name)
        print(f"{name:12} {shared:5.1f} s shared, {separate:5.1f} s not: {separate / shared:.2f} x")


if __name__ == "__main__":
    main()
