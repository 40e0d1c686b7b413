"""Refines a contest's winner, and keeps the result only if its gain is confirmed."""

from dataclasses import replace

from metacleo.errors import notice
from metacleo.metalearning.model_search import ModelSearch
from metacleo.metalearning.strategies import Candidate
from metacleo.options import Options, Progress
from metacleo.refinement.journal import Journal
from metacleo.refinement.trial_evaluator import TrialEvaluator
from metacleo.training.refitting import refit_seconds

REFINED = "refined"


def refined(
    contest: ModelSearch, options: Options, journal: Journal, progress: Progress
) -> ModelSearch:
    """The score stays that of the unrefined winner, which no trial has had a chance to flatter."""
    from metacleo.refinement.study import Study  # only a study pays for importing Optuna

    selection, start = contest.selection, contest.winner.recipe
    validation = selection.validation
    refitting = sum(refit_seconds(validation, member) for member in start.members)
    with validation.deadline.reserving(refitting + validation.seconds_to_finish()):
        evaluator = TrialEvaluator(validation, selection.goal, contest.latency, start)
        learners = sorted({member.learner for member in start.members})
        study = Study(validation, evaluator, contest.search.promising, learners)
        done = len(study.run(options.refine_trials, journal, progress))
    trials = f"Refinement ran {done} of {options.refine_trials} trials"
    recipe = evaluator.finalist()
    if not evaluator.gain_holds(recipe):
        message = f"{trials}, and found no gain that held on rows outside its search."
        return _told(contest, message)
    trial = selection.trial(recipe)
    standings = [(Candidate(REFINED, recipe, len(recipe.members)), trial), *contest.standings]
    message = (
        f"{trials}, and its gain held on rows outside its search. The expected score is still "
        "that of the model before refinement, so it may be a little low."
    )
    return _told(replace(contest, standings=standings, winner=selection.essential(trial)), message)


def _told(contest: ModelSearch, message: str) -> ModelSearch:
    return replace(contest, notices=[*contest.notices, notice("refinement", message)])
