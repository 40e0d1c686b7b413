"""What a trial may propose: a member near a known good one, or any member of some learners."""

from collections.abc import Mapping, Sequence
from typing import Any

from optuna.trial import BaseTrial

from metacleo.learners.catalogue import LEARNERS
from metacleo.learners.definition import Range
from metacleo.learners.member import Member

NOTHING_NEW = {"start": "nothing"}
_REACH = 3.0  # from a known value: this factor, or a third of a range that is not logarithmic


def suggest_member(trial: BaseTrial, learner: str, near: Member | None = None) -> Member:
    definition, prefix = LEARNERS[learner], near.name if near else learner
    params: dict[str, Any] = {}
    for name, space in definition.space.items():
        key = f"{prefix}.{name}"
        if not isinstance(space, Range):
            params[name] = trial.suggest_categorical(key, space)
            continue
        low, high = _around(space, float(near.settings[name])) if near else (space.low, space.high)
        if space.whole:
            params[name] = trial.suggest_int(key, round(low), round(high), log=space.log)
        else:
            params[name] = float(trial.suggest_float(key, low, high, log=space.log))
    view = trial.suggest_categorical(f"{prefix}.view", definition.views)
    return Member(learner=learner, view=view, params=params)


def _around(space: Range, value: float) -> tuple[float, float]:
    value = min(max(value, space.low), space.high)
    step = (space.high - space.low) / _REACH
    low, high = (value / _REACH, value * _REACH) if space.log else (value - step, value + step)
    return max(low, space.low), min(high, space.high)


class Space:
    def __init__(self, known: Sequence[Member], learners: Sequence[str]) -> None:
        self._known, self._learners = {member.name: member for member in known}, learners
        self._starts = [NOTHING_NEW["start"], *self._known, *learners]

    def offers(self, params: Mapping[str, Any]) -> bool:
        return params["start"] in self._starts

    def propose(self, trial: BaseTrial) -> Member | None:
        start = trial.suggest_categorical("start", self._starts)
        if near := self._known.get(start):
            return suggest_member(trial, near.learner, near)
        return suggest_member(trial, start) if start in self._learners else None

    @staticmethod
    def params_of(member: Member) -> dict[str, Any]:
        """The parameters of the trial that proposes this known member itself."""
        settings = {**member.settings, "view": member.view}
        return {"start": member.name} | {f"{member.name}.{k}": v for k, v in settings.items()}
