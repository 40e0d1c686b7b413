"""Members whose answer can only rise, or only fall, as a column rises.

Averages with positive weights, calibration and the amounts' scales all keep that order.
"""

from collections.abc import Mapping

import numpy as np

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.learners.views import VIEWS
from metacleo.learners.views.cache import TrainingMatrices
from metacleo.learners.views.encoder import Joined
from metacleo.learners.views.scaling import Ramps
from metacleo.sources.frames import find_column

# Each of their features rises with one number, or depends on none.
MONOTONE_VIEWS = ("encoded", "native", "ordinal", "worded", "splines", "standard")
_ONE_PER_NUMBER = ("centred", "z_scores")


def directions_of(task: Task, wanted: Mapping[str, int], positive: int | None) -> dict[str, int]:
    """By column, as learners take them: of the amount, or of the second class's probability."""
    if len(task.target) > 2:
        raise MetaCLEOError(
            f"The option monotone needs an amount or two classes, but there are {len(task.target)}."
        )
    directions = {}
    for given, direction in wanted.items():
        name = find_column(given, task.kinds)
        if name in task.schema.columns and task.kinds[name] != "number":
            raise MetaCLEOError(
                f"The option monotone needs numbers, but column {name!r} is a {task.kinds[name]}. "
                "Give its values as numbers, or set its kind in column_kinds."
            )
        directions[name] = -direction if positive == 0 else direction
    return directions


def can_be_monotone(member: Member) -> bool:
    is_plain = "residual" not in (member.transform or "")  # that starts from a free linear model
    return member.definition.obeys_directions and member.view in MONOTONE_VIEWS and is_plain


def lesson_directions(task: Task, member: Member, training: TrainingMatrices) -> np.ndarray:
    if not can_be_monotone(member):
        raise MetaCLEOError("It cannot be monotone.")
    of_numbers = np.array([task.directions.get(name, 0) for name in task.table.number_sources], int)
    directions = _of_view(training, member.view, of_numbers[training.encoders.screen.numbers])
    return np.resize(directions, training[member.view].shape[1])  # an empty view has one column


def _of_view(training: TrainingMatrices, view: str, of_numbers: np.ndarray) -> np.ndarray:
    """For each column of a fitted view, from those of the table's screened numbers."""
    encoder = training.encoders.by_name[view]
    if isinstance(encoder, Joined):
        blocks = [_of_view(training, name, of_numbers) for name in VIEWS[view].inputs]
        return np.concatenate(blocks)
    if isinstance(encoder, Ramps):
        return of_numbers[encoder.columns]
    return of_numbers if view in _ONE_PER_NUMBER else np.zeros(training[view].shape[1], int)
