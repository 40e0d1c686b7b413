"""Refines a choice's winner, and keeps the result only if its gain is confirmed."""

from dataclasses import replace

from metacleo.errors import notice
from metacleo.metalearning.model_search import Choice
from metacleo.metalearning.strategies import Candidate
from metacleo.options import Options, Progress
from metacleo.refinement.journal import Journal
from metacleo.refinement.trial_evaluator import TrialEvaluator
from metacleo.training.refitting import refit_seconds

REFINED = "refined"


def refined(choice: Choice, options: Options, journal: Journal, progress: Progress) -> Choice:
    """The score stays that of the unrefined winner, which no trial has had a chance to flatter."""
    from metacleo.refinement.study import Study  # only a study pays for importing Optuna

    selection, start = choice.selection, choice.winner.recipe
    validation = selection.validation
    refitting = sum(refit_seconds(validation, member) for member in start.members)
    with validation.deadline.reserving(refitting + validation.seconds_to_finish()):
        evaluator = TrialEvaluator(validation, selection.goal, choice.latency, start)
        learners = sorted({member.learner for member in start.members})
        study = Study(validation, evaluator, choice.search.promising, learners)
        done = len(study.run(options.refine_trials, journal, progress))
    trials = f"Refinement ran {done} of {options.refine_trials} trials"
    recipe = evaluator.finalist()
    if not evaluator.gain_holds(recipe):
        message = f"{trials}, and found no gain that held on rows outside its search."
        return _told(choice, message)
    trial = selection.scored(recipe)
    standings = [(Candidate(REFINED, recipe, len(recipe.members)), trial), *choice.standings]
    message = (
        f"{trials}, and its gain held on rows outside its search. The expected score is still "
        "that of the model before refinement, so it may be a little low."
    )
    return _told(replace(choice, standings=standings, winner=selection.essential(trial)), message)


def _told(choice: Choice, message: str) -> Choice:
    return replace(choice, notices=[*choice.notices, notice("refinement", message)])
