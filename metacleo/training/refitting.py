"""The models that go into the final ensemble."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metacleo.learners.member import Member
from metacleo.learners.rounds import Rounds
from metacleo.training.fitting import FittedMember, fit_member
from metacleo.training.folds import CACHED_VIEW_BYTES, Fold
from metacleo.training.validation import Validation
from metacleo.training.workers import Workers

# Time grows a little faster than rows: more of them also take more rounds.
_COST_EXPONENT = 1.5


def refit_seconds(validation: Validation, member: Member) -> float:
    """About how long a refit takes on this machine, or 0 if it would see hardly more rows."""
    validated = validation.members[member]
    growth = _growth(validation, member)
    if len(validation.folds) == 1 and growth < 1.1:
        return 0.0
    stops_sooner = validated.rounds / validated.rounds_done if validated.rounds else 1.0
    return (validated.fit_seconds * stops_sooner + validated.view_seconds) * growth**_COST_EXPONENT


def _growth(validation: Validation, member: Member) -> float:
    rows = validation.members[member].rows
    return rows / np.mean([min(rows, len(fold.training_rows)) for fold in validation.folds])


def all_rows(validation: Validation) -> Fold:
    return Fold(
        validation.task, validation.splitter, (np.arange(len(validation.task)), np.arange(0))
    )


def refit(
    validation: Validation, member: Member, whole: Fold, workers: Workers | None = None
) -> list[FittedMember]:
    """The member refitted on all rows; its fold models where time is too short for that."""
    validated, deadline = validation.members[member], validation.deadline
    seconds = refit_seconds(validation, member)
    if not seconds or deadline.forbids(seconds):
        return validated.folds
    count = max(1, round(validated.rounds * _growth(validation, member) ** 0.5))
    rounds = Rounds(deadline.forbids, fixed=count)
    fit = fit_member(member, whole.views(validated.rows)[0], validated.rows, rounds, workers)
    whole.keep_within(CACHED_VIEW_BYTES)
    return validated.folds if 0 < fit.rounds.done < count and deadline.has_cut else [fit.fitted]


def final_models(
    validation: Validation, members: Sequence[Member]
) -> dict[Member, list[FittedMember]]:
    """Refits side by side. A member whose refit fails keeps its fold models."""
    for fold in validation.folds:
        fold.forget_views()
    whole = all_rows(validation)
    longest_first = sorted(members, key=lambda member: -refit_seconds(validation, member))
    workers = validation.executor
    futures = {m: workers.submit(refit, validation, m, whole, workers) for m in longest_first}
    return {
        member: validation.members[member].folds if future.exception() else future.result()
        for member, future in futures.items()
    }


def with_needed_encoders(models: list[list[FittedMember]]) -> list[list[FittedMember]]:
    """The models without the encoders of views that none of them uses."""
    flat = [model for of_member in models for model in of_member]
    pruned = {
        encoders: encoders.only(model.view for model in flat if model.encoders is encoders)
        for encoders in {model.encoders for model in flat}
    }
    return [[replace(m, encoders=pruned[m.encoders]) for m in of_member] for of_member in models]
