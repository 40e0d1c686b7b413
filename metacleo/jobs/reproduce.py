"""The reproduce job: fits a stored model again by its recorded plan, and compares the two."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from metacleo.ensembles.winners.plan import Plan, installed_versions
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.fitting import Start, fit_table
from metacleo.jobs.steps.training_table import training_table
from metacleo.loading import load_winner
from metacleo.options import Progress, checked_options, no_progress
from metacleo.repository.seed import SeedRepository
from metacleo.sources.locations import Data
from metacleo.sources.reading import overridden

_TOLERANCE = 1e-6  # of a probability, or of an amount's deviation


@dataclass(frozen=True)
class Reproduction:
    same: bool
    differences: list[str]
    changed_since: list[str]  # versions of libraries and learners, which may explain them
    rows: int = 0  # on which the two models were compared
    changed_predictions: int | None = None
    largest_difference: float | None = None  # in a probability, an amount or one of its bounds
    winner: Winner | None = field(default=None, repr=False)  # the rebuilt one

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "winner"}


def reproduce(
    model_uri: str,
    data: Data,
    options: Mapping[str, Any] = {},
    *,
    read_options: Mapping[str, Any] = {},
    progress: Progress = no_progress,
) -> Reproduction:
    """Nothing is logged, registered or remembered. The model's options hold unless given anew."""
    stored = load_winner(model_uri)
    plan, setup = _plan_of(stored), stored.summary.setup
    setup.require_code(options)
    settled = {"random_state": plan.seed, "refine_trials": 0, "max_latency_ms": None}
    checked = checked_options(setup.options | dict(options) | settled)
    progress("Reading the table", 0, 0)
    read_options = overridden(setup.read_options, read_options)
    training, is_same = training_table(stored, data, checked, read_options)
    digest = stored.summary.digest
    other_data = f"The data is not the table that it was fitted on, whose digest is {digest}."
    found = Reproduction(False, [] if is_same else [other_data], _changes(plan))
    start = replace(Start.after(stored, checked), recipe=plan.weighed, plan=plan)
    try:
        rebuilt = fit_table(training, checked, SeedRepository(), start, progress=progress).winner
        progress("Comparing the models", 0, 0)
        return _compared(found, stored, rebuilt, training.X)
    except MetaCLEOError as error:
        return replace(found, differences=[*found.differences, f"It cannot be rebuilt. {error}"])


def _plan_of(winner: Winner) -> Plan:
    if winner.summary.plan is None:
        raise MetaCLEOError(
            "The model has no recorded plan, since an older metacleo fitted it. `metacleo retrain` "
            "fits its recipe again, and that model can be reproduced."
        )
    try:
        return Plan.model_validate(winner.summary.plan)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise MetaCLEOError(f"The model's plan cannot be carried out here. {cause}") from None


def _changes(plan: Plan) -> list[str]:
    then, now = dict(plan.versions), dict(installed_versions())
    for step in plan.steps:
        name = f"the revision of the learner {step.member.learner}"
        then[name], now[name] = str(step.revision), str(step.member.definition.revision)
    return [
        f"{name} was {was}, and is {now.get(name, 'not installed')}"
        for name, was in then.items()
        if was != now.get(name)
    ]


def _compared(
    found: Reproduction, stored: Winner, rebuilt: Winner, X: pd.DataFrame
) -> Reproduction:
    differences, kinds = list(found.differences), rebuilt.summary.kinds
    differences += [
        f"Column {name!r} was taken for {kind}, and is now {kinds.get(name, 'missing')}."
        for name, kind in stored.summary.kinds.items()
        if kind != kinds.get(name)
    ]
    if stored.classes.astype(str).tolist() != rebuilt.classes.astype(str).tolist():
        return replace(found, differences=[*differences, "The classes are others."], winner=rebuilt)
    (old, old_numbers), (new, new_numbers) = _answers(stored, X), _answers(rebuilt, X)
    moments = stored.summary.label_moments
    tolerance = _TOLERANCE * (moments[1] if moments else 1)
    changed = int((np.abs(old - new) > tolerance).sum())
    largest = float(np.abs(old_numbers - new_numbers).max())
    if changed:
        differences.append(f"The predictions of {changed:,} of {len(X):,} rows differ.")
    if largest > tolerance:
        numbers = "Amounts or their intervals" if moments else "Probabilities"
        differences.append(f"{numbers} differ by up to {largest:.3g}.")
    changes = found.changed_since
    return Reproduction(not differences, differences, changes, len(X), changed, largest, rebuilt)


def _answers(winner: Winner, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The predictions, and their probabilities or intervals."""
    if not winner.predictor.conformal:
        return winner.predictor.answers(X)
    amounts = winner.predictor.with_intervals(X)
    return amounts[:, 0], amounts
