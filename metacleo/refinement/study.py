"""The study: the winner first, then the neighbours' best members, then Optuna's proposals."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import optuna
from optuna.trial import FixedTrial, TrialState

from metacleo.learners.member import Member
from metacleo.options import Progress
from metacleo.refinement.journal import Journal, State, TrialRecord
from metacleo.refinement.space import NOTHING_NEW, Space
from metacleo.refinement.trial_evaluator import TrialEvaluator
from metacleo.switches import SharedSwitch
from metacleo.training.validation import Validation

_MOST_PROMISING = 10
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


class Study:
    """Each trial fits at most one new member, and prunes it if its first folds add nothing."""

    def __init__(
        self,
        validation: Validation,
        evaluator: TrialEvaluator,
        promising: Sequence[Member],
        learners: Sequence[str],
    ) -> None:
        promising = promising[:_MOST_PROMISING]
        self._validation, self._evaluator, self._promising = validation, evaluator, promising
        self._space = Space([*evaluator.best.recipe.members, *promising], learners)
        self._start = f"{validation.splitter.seed} {len(validation.rows)} "
        self._start += evaluator.best.recipe.model_dump_json()

    def run(self, trials: int, journal: Journal, progress: Progress) -> list[TrialRecord]:
        deadline = self._validation.deadline
        with deadline.paused():
            records = journal.open(self._validation.task.digest, self._start)
        seed = self._validation.splitter.seed + len(records)
        with _quiet():
            study = optuna.create_study(
                direction="minimize",
                sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=5),
                pruner=optuna.pruners.ThresholdPruner(lower=0.0),
            )
            self._resume(study, records)
            queue = [NOTHING_NEW, *map(Space.params_of, self._promising[: max(1, trials // 3)])]
            for params in queue[len(records) :]:
                study.enqueue_trial(params)
            while len(records) < trials and deadline.left >= self._evaluator.limits().seconds:
                progress("Refining", len(records), trials)
                records.append(self._trial(study, len(records)))
                with deadline.paused():
                    journal.write(records[-1])
        self._validation.was_cut |= len(records) < trials
        return records

    def _resume(self, study: optuna.Study, records: list[TrialRecord]) -> None:
        for record in records:
            if not self._space.offers(record.params):  # the repository has changed since
                continue
            replayed = FixedTrial(record.params)
            self._space.propose(replayed)
            study.add_trial(
                optuna.trial.create_trial(
                    state=_STATES[record.state],
                    value=record.brier if record.state == "complete" else None,
                    params=replayed.params,
                    distributions=replayed.distributions,
                )
            )
        if records:
            self._evaluator.restore(records[-1].recipe)

    def _trial(self, study: optuna.Study, number: int) -> TrialRecord:
        trial, validation, evaluator = study.ask(), self._validation, self._evaluator

        def is_hopeless(probabilities: np.ndarray) -> bool:
            trial.report(evaluator.pull(probabilities), len(probabilities))
            return trial.should_prune()

        member = self._space.propose(trial)
        if member and member not in validation.members:
            validation.add_unless(member, evaluator.limits(), is_hopeless)
        if member is None or member in validation.members:
            state: State = "complete"
            study.tell(
                trial, evaluator.admit(member) if member else evaluator.best.metrics["brier"]
            )
        else:  # a proposal that fails is no news for the user
            state = "failed" if validation.failures.pop(member, None) else "pruned"
            study.tell(trial, state=_STATES[state])
        return TrialRecord(
            number=number,
            params=trial.params,
            state=state,
            recipe=evaluator.best.recipe,
            brier=evaluator.best.metrics["brier"],
        )


@SharedSwitch
@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
