"""The models that go into the final ensemble."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from metacleo.learners.member import Member
from metacleo.options import DEFAULT_BUDGET
from metacleo.training.fitted_member import FittedMember
from metacleo.training.folds import CACHED_VIEW_BYTES, Fold, FoldViews
from metacleo.training.validation import Validation

# Time grows a little faster than rows: more of them also take more rounds.
_COST_EXPONENT = 1.5
_LEAST_GROWTH = 1.1  # of the rows, for a refit to be worth its time
_ROWS_PER_ENTITY = 1.5
_REFIT_WEIGHT = 3  # at most, beside fold models that have 1 each
_MOST_NODES = 1_000_000  # with a budget of up to a minute


def refit_seconds(validation: Validation, member: Member) -> float:
    """About how long a refit takes on this machine, or 0 if it would see hardly more rows."""
    validated = validation.members[member]
    growth = _growth(validation, member)
    if (
        len(validation.folds) == 1
        and growth < _LEAST_GROWTH
        and not validation.splitter.looks_forward
    ):
        return 0.0
    stops_sooner = validated.rounds / validated.rounds_done if validated.rounds else 1.0
    return (validated.fit_seconds * stops_sooner + validated.view_seconds) * growth**_COST_EXPONENT


def _growth(validation: Validation, member: Member) -> float:
    rows = validation.members[member].rows
    return rows / np.mean([min(rows, len(fold.training_rows)) for fold in validation.folds])


def all_rows(validation: Validation) -> FoldViews:
    split = np.arange(len(validation.task)), np.arange(0)
    return FoldViews(validation.task, Fold.of(validation.splitter, split))


def refit(validation: Validation, member: Member, whole: FoldViews) -> FittedMember | None:
    """The member fitted on all rows, unless time is too short for that."""
    validated = validation.members[member]
    if validation.deadline.left < refit_seconds(validation, member):
        return None
    count = max(1, round(validated.rounds * _growth(validation, member) ** 0.5))
    fit = validation.fit(whole, member, validated.rows, rounds=count)
    whole.keep_within(CACHED_VIEW_BYTES)
    return None if fit.was_cut and fit.rounds_done < count else fit.fitted


def most_nodes(validation: Validation) -> float:
    """Of all trees in a model. They decide its size, and its time to load and to answer."""
    return _MOST_NODES * max(1, validation.deadline.seconds / DEFAULT_BUDGET)


def refit_nodes(validation: Validation, member: Member) -> float:
    nodes = max(fold.handle.nodes for fold in validation.members[member].folds)
    return nodes * _growth(validation, member) ** _COST_EXPONENT


def covers_all_rows(validation: Validation) -> bool:
    return len(validation.rows) >= len(validation.task)


def _also_refitted(validation: Validation, members: Sequence[Member]) -> set[Member]:
    """Beside their fold models. Those of a full cross-validation lack little without a refit."""
    has_time_to_spare = validation.deadline.work > DEFAULT_BUDGET
    # One of them has never seen a given entity, and that entity may well come again.
    groups = validation.task.groups
    has_entities = groups is not None and len(groups) > _ROWS_PER_ENTITY * len(np.unique(groups))
    is_wanted = has_time_to_spare or has_entities or not covers_all_rows(validation)
    return {m for m in members if is_wanted and _growth(validation, m) >= _LEAST_GROWTH}


def averaged_members(validation: Validation, members: Sequence[Member]) -> set[Member]:
    """Those that keep their fold models, as far as there is room. Of earlier rows, they harm."""
    if not validation.is_shuffled:
        return set()
    room = most_nodes(validation) - sum(refit_nodes(validation, member) for member in members)
    refitted = _also_refitted(validation, members)
    more = {
        m: sum(fold.handle.nodes for fold in validation.members[m].folds)
        - refit_nodes(validation, m) * (m not in refitted)
        for m in members
    }
    smallest_first = sorted(members, key=more.__getitem__)
    totals = np.cumsum([more[member] for member in smallest_first])
    return {m for m, total in zip(smallest_first, totals, strict=True) if total <= max(room, 0)}


def final_models(
    validation: Validation, members: Sequence[Member], averaged: Collection[Member] = ()
) -> dict[Member, list[FittedMember]]:
    """Refits side by side. Where that is needless or fails, a member keeps fold models."""
    validation.forget_views()
    whole = all_rows(validation)
    refitted = _also_refitted(validation, members)
    wanted = [m for m in members if m not in averaged or m in refitted]
    seconds = {member: refit_seconds(validation, member) for member in wanted}
    longest_first = sorted(filter(seconds.get, seconds), key=lambda member: -seconds[member])
    futures = {m: validation.submit(refit, validation, m, whole) for m in longest_first}
    refits = {m: future.result() for m, future in futures.items() if not future.exception()}
    validation.was_cut |= not all(refits.values())

    def models(member: Member) -> list[FittedMember]:
        folds, one = validation.members[member].folds, refits.get(member)
        if member not in averaged:
            return [one or folds[0]]  # looking forward, the first fold is the latest
        return [*folds, replace(one, weight=min(len(folds), _REFIT_WEIGHT))] if one else folds

    return {member: models(member) for member in members}
