"""The refine job: an Optuna study that starts from a logged winner."""

from collections.abc import Mapping
from typing import Any

from metacleo.checks.task import prepare_task
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.errors import MetaCLEOError
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.suggestion import Suggestion
from metacleo.jobs.tracked_fit import Fitting, tracked_fit
from metacleo.options import REFINE_TRIALS, checked_options
from metacleo.sources.examples import Examples
from metacleo.sources.places import Place
from metacleo.tracking.store import existing_store
from metacleo.tracking.suggestion import find_suggestion, winner_id
from metacleo.tracking.winner import load_winner
from metacleo.training.score import Score


def refine(
    run_id: str,
    data: Place,
    options: Mapping[str, Any] = {},
    *,
    read_options: Mapping[str, Any] = {},
    **outputs: Any,
) -> Suggestion:
    """`data` is the run's own table. The run's options hold unless `options` has others."""
    wanted = OutputOptions(**outputs)
    wanted.check([data])
    winner = load_winner(f"models:/{winner_id(find_suggestion(existing_store(), run_id))}")
    origin, setup = winner.origin, winner.origin.setup
    checked = checked_options({**setup.options, "refine_trials": REFINE_TRIALS, **options})
    wanted.progress("Reading the table", 0, 0)
    read_options = setup.read_options | dict(read_options)
    training = Examples.read(data, setup.target, setup.weight, read_options).part(data, "training")
    if (
        prepare_task(training.X, training.y, training.weights, **checked.about_columns()).digest
        != origin.digest
    ):
        raise MetaCLEOError(
            f"The data in {str(data)!r} differs from what run {run_id} was fitted on. Give that "
            f"table, or fit the winner on this one with: metacleo retrain runs:/{run_id}/model DATA"
        )

    def keep_the_score(result: Suggestion, evidence: FitDiagnostics) -> None:
        """Only the run's own score allows for the choice of its winner on these rows."""
        if result.model.score_.metric == origin.metric:
            known = origin.score, origin.metric, origin.interval, origin.baseline
            result.model.score_ = Score.known(*known)

    fitting = Fitting(data, training, checked, read_options, None, winner.recipe, run_id)
    return tracked_fit(fitting, wanted, keep_the_score)
