"""The study: members that the winner lacks first, then the sampler's proposals."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, Trial, TrialState

from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.options import Progress
from metacleo.refinement.journal import Journal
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
    sampler: Any = None

    def enqueue(self, members: Sequence[Member], trials: int) -> None:
        known = [
            trial.params or trial.system_attrs.get("fixed_params")
            for trial in self.study.get_trials(deepcopy=False)
        ]
        room = math.ceil(_QUEUED_SHARE * (len(known) + trials)) - len(known)
        untried = [params for params in map(params_of, members) if params not in known]
        for params in untried[: max(0, room)]:
            self.study.enqueue_trial(params, skip_if_exists=True)

    def run(self, trials: int, journal: Journal, progress: Progress) -> int:
        """Returns how many there was time for."""
        if not isinstance(self.sampler, optuna.samplers.BaseSampler | None):
            raise MetaCLEOError(f"The option sampler takes an Optuna sampler: {self.sampler!r}.")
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
        self.study.sampler = deepcopy(self.sampler) or self._own_sampler(0)
        progress("Refining", 0, trials)
        with quiet():
            self.study.optimize(self._objective, trials, callbacks=[after])
        return done

    def _own_sampler(self, number: int) -> optuna.samplers.BaseSampler:
        return optuna.samplers.TPESampler(
            seed=self.validation.splitter.seed + number, n_startup_trials=5
        )

    def _objective(self, trial: Trial) -> float:
        validation, evaluator = self.validation, self.evaluator
        if self.sampler is None:  # processes that share a seed must not propose the same
            self.study.sampler = self._own_sampler(trial.number)

        def is_hopeless(answers: np.ndarray) -> bool:
            if not len((outcome := evaluator.joined(answers)).y):
                return False
            trial.report(evaluator.value(outcome), len(outcome.y))
            return trial.should_prune() and not evaluator.helps(answers)

        member = propose(trial, self.study.user_attrs["learners"])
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
