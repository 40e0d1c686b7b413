"""The study: members that the winner lacks first, then the sampler's proposals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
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
        """Returns how many there was time for."""
        deadline, done = self.validation.deadline, 0

        def after(study: optuna.Study, trial: FrozenTrial) -> None:
            nonlocal done
            done += 1
            with deadline.paused():
                has_best = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
                journal.write(trial_record(trial, study.best_value if has_best else None))
            progress("Refining", done, trials)
            if deadline.left < self.limits.seconds:
                self.validation.was_cut |= done < trials
                study.stop()

        if deadline.left < self.limits.seconds:
            self.validation.was_cut |= trials > 0
            return 0
        self.study.pruner = optuna.pruners.MedianPruner()
        self.study.sampler = self.samplers(seed=0)
        progress("Refining", 0, trials)
        with quiet():
            self.study.optimize(self._objective, trials, callbacks=[after])
        return done

    def _proposal(self, trial: Trial) -> Member:
        sampler = self.samplers(seed=self.validation.splitter.seed + trial.number)
        queued = self._queued.get(trial.number)
        self.study.sampler = GivenParams(queued) if queued else sampler
        member = propose(trial, self.study.user_attrs["learners"])
        self.study.sampler = sampler
        return member

    def _objective(self, trial: Trial) -> float:
        validation, evaluator = self.validation, self.evaluator

        def is_hopeless(answers: np.ndarray) -> bool:
            if not len((outcome := evaluator.joined(answers)).y):
                return False
            trial.report(evaluator.value(outcome), len(outcome.y))
            return trial.should_prune() and not evaluator.helps(answers)

        member = self._proposal(trial)
        trial.set_user_attr("member", member.model_dump())
        trial.set_user_attr("objective", evaluator.objective)
        if member not in validation.members:
            validation.add_unless(member, self.limits, is_hopeless)
        if failure := validation.failures.pop(member, None):  # it is no news for the user
            trial.set_user_attr("failure", failure.partition(":")[0])
            return math.nan
        if member not in validation.members:
            raise optuna.TrialPruned
        outcome = evaluator.joined(validation.members[member].probabilities)
        trial.set_user_attr("score", evaluator.scorer(outcome))
        names = evaluator.scorer.metric, evaluator.scorer.squared_error
        trial.set_user_attr(
            "figures", {name: evaluator.scorer.measure(name, outcome) for name in names}
        )
        return evaluator.value(outcome)
