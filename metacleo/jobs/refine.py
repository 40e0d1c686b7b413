"""The refine job: an Optuna study that starts from a logged winner, or continues its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metacleo.errors import MetaCLEOError
from metacleo.fitting import Start
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.steps.fit_request import Fitting
from metacleo.jobs.steps.tracked_fit import tracked_fit
from metacleo.jobs.steps.training_table import training_table
from metacleo.jobs.suggestion import Suggestion
from metacleo.loading import load_winner
from metacleo.options import REFINE_TRIALS, checked_options
from metacleo.sources.locations import Data, described
from metacleo.sources.reading import overridden
from metacleo.tracking.store import existing_store
from metacleo.tracking.suggestions.finding import winner_uri


def refine(
    run_id: str,
    data: Data,
    options: Mapping[str, Any] = {},
    *,
    read_options: Mapping[str, Any] = {},
    **outputs: Any,
) -> Suggestion:
    """`data` is the run's own table. The run's options hold unless `options` has others."""
    wanted = OutputOptions(**outputs)
    wanted.check([data])
    winner = load_winner(winner_uri(existing_store(), run_id))
    summary, setup = winner.summary, winner.summary.setup
    setup.require_code(options)
    inherited = setup.options | {"task": summary.task, "refine_trials": REFINE_TRIALS}
    if summary.plan:  # a seed that was drawn at random must give the same folds again
        inherited["random_state"] = summary.plan["seed"]
    checked = checked_options(inherited | dict(options))
    wanted.progress("Reading the table", 0, 0)
    read_options = overridden(setup.read_options, read_options)
    training, is_same = training_table(winner, data, checked, read_options)
    if not is_same:
        raise MetaCLEOError(
            f"The data in {described(data)!r} differs from what run {run_id} was fitted on. Give "
            "that table, or fit the winner on this one with: "
            f"metacleo retrain runs:/{run_id}/model DATA"
        )
    start = replace(Start.after(winner, checked, winner.score), study=summary.study)
    window = setup.model_dump(include={"window", "window_columns"})
    fitting = Fitting(data, training, checked, read_options, start, run_id, window=window)
    return tracked_fit(fitting, wanted)
