"""What a trial may propose, and which members are tried before the sampler's."""

from collections.abc import Sequence
from typing import Any

from optuna.trial import BaseTrial, Trial

from metacleo.learners.catalogue import LEARNERS
from metacleo.learners.definition import Range
from metacleo.learners.member import Member, in_turn

# Views that generate columns or learn a geometry, which differ most from the plain ones.
_OTHER_VIEWS = (
    "rotated",
    "learned_metric",
    "arithmetic",
    "learned_scales",
    "mixed",
    "crossed",
    "whitened",
    "quantile",
)


def suggest_member(trial: BaseTrial, learner: str) -> Member:
    definition = LEARNERS[learner]
    params: dict[str, Any] = {}
    for name, space in definition.space.items():
        key = f"{learner}.{name}"
        if not isinstance(space, Range):
            params[name] = trial.suggest_categorical(key, space)
        elif space.whole:
            params[name] = trial.suggest_int(key, int(space.low), int(space.high), log=space.log)
        else:
            params[name] = float(trial.suggest_float(key, space.low, space.high, log=space.log))
    view = trial.suggest_categorical(f"{learner}.view", definition.views)
    return Member(learner=learner, view=view, params=params)


def propose(trial: Trial, learners: Sequence[str]) -> Member:
    member = suggest_member(trial, trial.suggest_categorical("learner", learners))
    transforms = trial.study.user_attrs["transforms"]
    if (
        not transforms
        or (transform := trial.suggest_categorical("transform", transforms)) == "none"
    ):
        return member
    return _changed(member, transform=transform)


def params_of(member: Member) -> dict[str, Any]:
    """Those of the trial that proposes this member, or the nearest within the tuning ranges."""
    params = {"learner": member.learner, f"{member.learner}.view": member.view}
    for name, value in member.settings.items():
        if isinstance(space := member.definition.space[name], Range):
            value = min(max(value, space.low), space.high)
        params[f"{member.learner}.{name}"] = value
    return params | {"transform": member.transform or "none"}


def first_members(
    fitted: Sequence[Member], promising: Sequence[Member], learners: Sequence[str]
) -> list[Member]:
    """In turn, one that past tasks recommend and one of the `fitted` on another view.

    Both lists have their best first. Learners that were not fitted yet go before all others.
    """
    known = [member for member in promising if member.learner in learners]
    leaders = _first_of_each_learner([m for m in fitted if m.learner in learners])
    offered = _first_of_each_learner([*leaders, *known, *map(Member.middle, learners)])
    seen = {(member.learner, member.view) for member in fitted}
    moved = [
        [
            _changed(leader, view=view)
            for view in _OTHER_VIEWS
            if view in leader.definition.views and (leader.learner, view) not in seen
        ]
        for leader in leaders[:3]
    ]
    members = [*offered[len(leaders) :], *in_turn(known, in_turn(*moved))]
    return [member for member in dict.fromkeys(members) if member not in fitted]


def _changed(member: Member, **changes: Any) -> Member:
    return Member(**member.model_dump() | changes)


def _first_of_each_learner(members: Sequence[Member]) -> list[Member]:
    firsts: dict[str, Member] = {}
    for member in members:
        firsts.setdefault(member.learner, member)
    return list(firsts.values())
