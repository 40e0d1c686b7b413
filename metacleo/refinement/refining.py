"""Refines a choice's winner: a study proposes members, and those that help join it."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Self, get_args

from pydantic import ValidationError

from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import ScoredRecipe
from metacleo.ensembles.trimming import without_idle
from metacleo.errors import notice
from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.member import Member, Transform
from metacleo.metalearning.model_search import Choice
from metacleo.metalearning.strategies import Candidate
from metacleo.options import Options, Progress
from metacleo.refinement.journal import Journal, StudyRecord, TrialRecord
from metacleo.refinement.trial_evaluator import TrialEvaluator, limits_like, objective_of
from metacleo.targets.metrics import sign_of
from metacleo.training.refitting import refit_seconds

if TYPE_CHECKING:
    from optuna import Study

REFINED = "refined"
_LEARNERS = (
    "lightgbm",
    "mlp",
    "kernel_ridge",
    "extra_trees",
    "logistic_regression",
    "ridge",
    "catboost",
    "gaussian_process",
)
_TRANSFORMS = ("none", *get_args(Transform))
_MOST_FROM_ELSEWHERE = 8
_MOST_MEMBERS = 60
# These decide how long a study runs and where it starts, but not what a trial is worth.
_EFFORT = ("time_budget", "refine_trials", "n_jobs", "top_h", "ranking", "strategy")
_RESOLVED = ("task", "sample_rows", "random_state")  # the task itself and the seed are used instead


@dataclass(frozen=True)
class Refinement:
    options: Options
    storage: Any
    sampler: Any
    earlier: StudyRecord | None  # to continue

    @classmethod
    def of(cls, options: Options, earlier: dict[str, Any] | None) -> Self:
        """Refuses a wrong storage or sampler before any fit."""
        from metacleo.refinement.samplers import sampler_of  # only a study imports Optuna
        from metacleo.refinement.storing import open_storage

        sampler = sampler_of(options.sampler)
        record = StudyRecord.model_validate(earlier) if earlier else None
        return cls(options, open_storage(options.storage), sampler, record)

    def run(
        self, choice: Choice, journal: Journal, progress: Progress
    ) -> tuple[Choice, StudyRecord]:
        """The score stays that of the unrefined winner, which no trial could flatter."""
        from metacleo.refinement.space import first_members
        from metacleo.refinement.storing import restored, study_record
        from metacleo.refinement.study import Trials

        validation, winner = choice.selection.validation, choice.winner.recipe
        deadline, limits = validation.deadline, limits_like(validation, winner)
        refitting = sum(refit_seconds(validation, member) for member in winner.members)
        with deadline.reserving(refitting + validation.seconds_to_finish()):
            with deadline.paused():
                begun = _begun(choice, self.options, self.earlier)
                start = f"{len(begun.trials)} {winner.model_dump_json()}"
                resumed = journal.open(begun.name, start)
                begun = begun.model_copy(update={"trials": begun.trials + resumed})
                study = restored(begun, self.storage)
            evaluator = _evaluator(choice, study)
            trials = Trials(study, validation, evaluator, limits, self.sampler)
            wanted = max(0, self.options.refine_trials - len(resumed))
            learners, promising = study.user_attrs["learners"], choice.search.promising
            trials.enqueue(first_members(evaluator.ranked(), promising, learners), wanted)
            done = len(resumed) + trials.run(wanted, journal, progress)
            record = study_record(study)
            validation.add(dict.fromkeys(_best_members(record, resumed), limits))
        told = f"Refinement ran {done} of {self.options.refine_trials} trials"
        if len(record.trials) > done:
            told += f" in a study that now has {len(record.trials)}"
        return _concluded(choice, evaluator, told), record


def _begun(choice: Choice, options: Options, earlier: StudyRecord | None) -> StudyRecord:
    """Whoever refines the same table for the same purpose arrives at the same name."""
    validation, winner = choice.selection.validation, choice.winner.recipe
    objective = objective_of(choice.selection.goal.scorer)
    purpose = {k: v for k, v in options.storable().items() if k not in _EFFORT + _RESOLVED}
    task, seed = validation.task, validation.splitter.seed
    about = [task.digest, objective, seed, len(validation.rows), purpose]
    digest = sha256(json.dumps(about, sort_keys=True, default=str).encode()).hexdigest()
    name = f"metacleo-{digest[:16]}"
    if earlier and earlier.name == name:
        return earlier
    own = [m.learner for m in winner.members if m.reads_text or m.learner in LEARNERS.added]
    usual = [name for name in _LEARNERS if name in learners_for(task.target.kind)]
    attributes = {
        "objective": objective,
        "learners": list(dict.fromkeys(options.learners or [*usual, *own])),
        "transforms": list(_TRANSFORMS) if task.target.kind == "regression" else [],
        "start": winner.model_dump(mode="json"),
    }
    return StudyRecord(
        name=name,
        direction="maximize" if sign_of(objective) > 0 else "minimize",
        attributes=attributes,
        trials=[],
    )


def _evaluator(choice: Choice, study: Study) -> TrialEvaluator:
    """A study that is continued keeps its start, so that old and new trials can be compared."""
    validation, start = choice.selection.validation, choice.winner.recipe
    with suppress(ValidationError):
        first = Recipe.model_validate(study.user_attrs["start"])
        validation.add(dict.fromkeys(first.members, limits_like(validation, start)))
        start = first if set(first.members) <= set(validation.members) else start
    evaluator = TrialEvaluator(choice.selection, start)
    study.set_user_attr("start_value", evaluator.start_value)
    return evaluator


def _best_members(record: StudyRecord, resumed: list[TrialRecord]) -> list[Member]:
    """Earlier runs and other processes may have found them, so they may not be fitted here yet."""
    valued = [trial for trial in record.trials if trial.value is not None]
    valued.sort(key=lambda trial: trial.value or 0.0, reverse=record.direction == "maximize")
    unvalued = [trial for trial in resumed if trial.state == "complete" and trial.value is None]
    members = []
    for trial in (valued + unvalued)[:_MOST_FROM_ELSEWHERE]:
        with suppress(ValidationError):  # its learner is not installed here
            members.append(Member.model_validate(trial.member))
    return members


def _combined(choice: Choice, evaluator: TrialEvaluator) -> ScoredRecipe:
    members = dict.fromkeys([*choice.winner.recipe.members, *evaluator.ranked()[:_MOST_MEMBERS]])
    recipe = Recipe(members=tuple(members), fusion="spread_weights")
    if (fusion := choice.winner.recipe.fusion) == "signed_stacking":
        recipe = Recipe(members=recipe.members, fusion=fusion)
        recipe = without_idle(recipe, choice.selection.validation)
    return choice.selection.scored(choice.latency.within(recipe))


def _concluded(choice: Choice, evaluator: TrialEvaluator, told: str) -> Choice:
    combined = _combined(choice, evaluator)
    winner = choice.selection.essential(combined)
    added = set(winner.recipe.members) - set(choice.winner.recipe.members)
    if not added or evaluator.loss(combined.outcome) >= evaluator.loss(choice.winner.outcome):
        return _told(choice, f"{told}, and found no gain.")
    candidate = Candidate(REFINED, combined.recipe, len(combined.recipe.members))
    standings = [(candidate, combined), *choice.standings]
    message = (
        f"{told}, and added {len(added)} of their members to the winner. The expected score is "
        "still that of the model before refinement, so it may be a little cautious."
    )
    return _told(replace(choice, standings=standings, winner=winner), message)


def _told(choice: Choice, message: str) -> Choice:
    return replace(choice, notices=[*choice.notices, notice("refinement", message)])
