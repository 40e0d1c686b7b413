"""The models that go into the final ensemble."""

from collections.abc import Sequence

import numpy as np

from metacleo.learners.member import Member
from metacleo.training.fitted_member import FittedMember
from metacleo.training.fold_fit import fit_fold
from metacleo.training.folds import CACHED_VIEW_BYTES, Fold, FoldViews
from metacleo.training.validation import Validation
from metacleo.training.workers import Workers

# Time grows a little faster than rows: more of them also take more rounds.
_COST_EXPONENT = 1.5


def refit_seconds(validation: Validation, member: Member) -> float:
    """About how long a refit takes on this machine, or 0 if it would see hardly more rows."""
    validated = validation.members[member]
    growth = _growth(validation, member)
    if len(validation.folds) == 1 and growth < 1.1 and not validation.splitter.looks_forward:
        return 0.0
    stops_sooner = validated.rounds / validated.rounds_done if validated.rounds else 1.0
    return (validated.fit_seconds * stops_sooner + validated.view_seconds) * growth**_COST_EXPONENT


def _growth(validation: Validation, member: Member) -> float:
    rows = validation.members[member].rows
    return rows / np.mean([min(rows, len(fold.training_rows)) for fold in validation.folds])


def all_rows(validation: Validation) -> FoldViews:
    split = np.arange(len(validation.task)), np.arange(0)
    return FoldViews(validation.task, Fold.of(validation.splitter, split))


def refit(
    validation: Validation, member: Member, whole: FoldViews, workers: Workers | None = None
) -> FittedMember | None:
    """The member fitted on all rows, unless time is too short for that."""
    validated, seconds = validation.members[member], validation.deadline.left
    if seconds < refit_seconds(validation, member):
        return None
    count = max(1, round(validated.rounds * _growth(validation, member) ** 0.5))
    fit = fit_fold(
        validation.task,
        whole.fold,
        member,
        seconds,
        rows=validated.rows,
        rounds=count,
        views=whole,
        workers=workers,
    )
    whole.keep_within(CACHED_VIEW_BYTES)
    return None if fit.was_cut and fit.rounds_done < count else fit.fitted


def final_models(
    validation: Validation, members: Sequence[Member]
) -> dict[Member, list[FittedMember]]:
    """Refits side by side. A member keeps its fold models if its refit is needless or fails."""
    validation.forget_views()
    whole, workers = all_rows(validation), validation.executor
    seconds = {member: refit_seconds(validation, member) for member in members}
    longest_first = sorted(filter(seconds.get, members), key=lambda member: -seconds[member])
    futures = {m: workers.submit(refit, validation, m, whole, workers) for m in longest_first}
    refits = {m: future.result() for m, future in futures.items() if not future.exception()}
    validation.was_cut |= not all(refits.values())
    kept = slice(1 if validation.splitter.looks_forward else None)  # the first is the latest
    return {
        m: [one] if (one := refits.get(m)) else validation.members[m].folds[kept] for m in members
    }
