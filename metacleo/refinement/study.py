"""The study: members that the winner lacks first, then the sampler's proposals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, Trial, TrialState

from metacleo.learners.member import Member
from metacleo.options import Progress
from metacleo.refinement.journal import Journal
from metacleo.refinement.samplers import GivenParams, Samplers
from metacleo.refinement.space import params_of, propose
from metacleo.refinement.storing import quiet, trial_record
from metacleo.refinement.trial_evaluator import TrialEvaluator
from metacleo.training.validation import FitLimits, Validation

_QUEUED_SHARE = 0.6  # of the trials


@dataclass(frozen=True)
class Trials:
    """Each fits one member, and is pruned if its first folds do harm and most did better."""

    study: optuna.Study
    validation: Validation
    evaluator: TrialEvaluator
    limits: FitLimits
    samplers: Samplers
    _queued: dict[int, dict[str, Any]] = field(default_factory=dict)

    def enqueue(self, members: Sequence[Member], trials: int) -> None:
        """By trial number: in Optuna's own queue, processes that start together would add twins."""
        begun = self.study.get_trials()
        # One that another process has only just begun takes the first untried member.
        proposed = [t for t in begun if t.state.is_finished() or "member" in t.user_attrs]
        known = [{"transform": "none"} | trial.params for trial in proposed]
        room = math.ceil(_QUEUED_SHARE * (len(known) + trials)) - len(known)
        untried = [params for params in map(params_of, members) if params not in known]
        self._queued.update(enumerate(untried[: max(0, room)], len(known)))

    def run(self, trials: int, journal: Journal, progress: Progress) -> int:
        """Returns how many there was time for. A cluster runs as many at once as keep it busy."""
        deadline, done = self.validation.deadline, 0
        at_once = deadline.cores // min(2, len(self.validation.folds))
        self.study.pruner = optuna.pruners.MedianPruner()
        self.study.sampler = self.samplers(seed=0)
        while done < trials and deadline.left >= self.limits.seconds:
            progress("Refining", done, trials)
            with quiet():
                finished = self._side_by_side(min(at_once, trials - done))
            with deadline.paused():
                has_best = self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
                for trial in finished:
                    journal.write(trial_record(trial, self.study.best_value if has_best else None))
            done += len(finished)
            progress("Refining", done, trials)
        self.validation.was_cut |= done < trials
        return done

    def _side_by_side(self, count: int) -> list[FrozenTrial]:
        """All are proposed before any ends, so that the study does not depend on their speed."""
        trials = [self.study.ask() for _ in range(count)]
        try:
            members = [self._proposal(trial) for trial in trials]
            pruning = {
                member: partial(self._is_hopeless, trial)
                for member, trial in zip(members, trials, strict=True)
                if member not in self.validation.members
            }
            self.validation.add_unless(pruning, self.limits)
            failures = {m: self.validation.failures.pop(m, "") for m in pruning}  # no news to users
            return [
                self._told(trial, member, failures.get(member))
                for member, trial in zip(members, trials, strict=True)
            ]
        except BaseException:
            for trial in trials:
                self.study.tell(trial, state=TrialState.FAIL, skip_if_finished=True)
            raise

    def _proposal(self, trial: Trial) -> Member:
        sampler = self.samplers(seed=self.validation.splitter.seed + trial.number)
        queued = self._queued.get(trial.number)
        self.study.sampler = GivenParams(queued) if queued else sampler
        member = propose(trial, self.study.user_attrs["learners"])
        self.study.sampler = sampler
        trial.set_user_attr("member", member.model_dump())
        trial.set_user_attr("objective", self.evaluator.objective)
        return member

    def _is_hopeless(self, trial: Trial, answers: np.ndarray) -> bool:
        if not len((outcome := self.evaluator.joined(answers)).y):
            return False
        trial.report(self.evaluator.value(outcome), len(outcome.y))
        return trial.should_prune() and not self.evaluator.helps(answers)

    def _told(self, trial: Trial, member: Member, failure: str | None) -> FrozenTrial:
        if failure:
            trial.set_user_attr("failure", failure.partition(":")[0])
            return self.study.tell(trial, state=TrialState.FAIL)
        if member not in self.validation.members:
            return self.study.tell(trial, state=TrialState.PRUNED)
        scorer = self.evaluator.scorer
        outcome = self.evaluator.joined(self.validation.members[member].probabilities)
        names = scorer.metric, scorer.squared_error
        trial.set_user_attr("score", scorer(outcome))
        trial.set_user_attr("figures", {name: scorer.measure(name, outcome) for name in names})
        return self.study.tell(trial, self.evaluator.value(outcome))
