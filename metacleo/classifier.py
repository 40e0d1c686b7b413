"""The way of a table: from rows and labels to a fitted ensemble with an honest score."""

from typing import Any, Self

from metacleo.ensembles.caveats import fit_notices, with_suspects_scored
from metacleo.ensembles.estimator import PredictingEstimator
from metacleo.ensembles.evidence import Evidence
from metacleo.ensembles.selection import Selection
from metacleo.metalearning.leaderboard import leaderboard, neighbor_table
from metacleo.metalearning.strategies import Searcher
from metacleo.options import Options, Progress, checked_options, no_progress
from metacleo.repository.records import Repository
from metacleo.repository.seed import SeedRepository
from metacleo.tables.task import prepare_task
from metacleo.training.deadline import Deadline
from metacleo.training.decision import Goal
from metacleo.training.refitting import final_models
from metacleo.training.validation import Validation
from metacleo.training.workers import workers


class MetaCLEOClassifier(Options, PredictingEstimator):
    """Retrains what worked on similar past tasks, and returns the best ensemble.

    The parameters are those of `metacleo.options.Options`. After `fit`:

    - `score_`: the metric expected on new rows, with `.metric`, `.interval` and `.baseline`
    - `ensemble_`: the winner, with its `.recipe` and `.weights`
    - `leaderboard_`, `neighbors_`: the candidates and the similar tasks, as DataFrames
    - `kinds_`, `warnings_`: what each column was taken for, and what is worth knowing
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.fit_with_evidence(X, y, sample_weight)
        return self

    def fit_with_evidence(
        self, X: Any, y: Any, sample_weight: Any = None, progress: Progress = no_progress
    ) -> Evidence:
        """Fit, and return the validation rows and other material for a report."""
        options = checked_options(self.get_params(deep=False))
        repository = _open(options.repository)
        deadline = Deadline(options.time_budget)
        with workers(options.n_jobs, deadline) as executor:
            progress("Checking the table", 0, 0)
            task = prepare_task(X, y, sample_weight, **options.about_columns())
            goal = Goal.of(task, options)
            validation = Validation(task, options.seed(), executor, deadline)
            with deadline.reserving(validation.seconds_to_finish()):
                search = Searcher(validation, repository, options, progress).run()

            progress("Choosing the winner", 0, 0)
            selection = Selection(validation, goal)
            trials = [selection.trial(candidate.recipe) for candidate in search.candidates]
            score, outcome = selection.honest_score(trials, search.chosen_by)
            places = selection.ranked(trials, search.chosen_by)
            winner = selection.essential(trials[places[0]])
            task_notices = with_suspects_scored(selection, winner.recipe, score)

            progress("Refitting on all rows", 0, 0)
            models = final_models(validation, winner.recipe.members)
            self.adopt(selection.predictor(winner, models), X)

        self.score_, self.kinds_ = score, task.kinds
        self.neighbors_ = neighbor_table(search.neighbors)
        standings = [(search.candidates[place], trials[place]) for place in places]
        self.leaderboard_ = leaderboard(standings, goal.scorer)
        notices = fit_notices(validation, score, options.metric)
        self.warnings_ = task_notices + notices + repository.notices
        recipes = {candidate.name: candidate.recipe for candidate in search.candidates}
        return Evidence.of(selection, winner, outcome, search.profile, recipes)


def _open(repository: Any) -> Repository:
    if repository is None:
        return SeedRepository()
    if hasattr(repository, "ensembles"):
        return repository
    from metacleo.tracking.repository import open_repository  # MLflow takes seconds to import

    return open_repository(str(repository))
