"""The refine job: an Optuna study that starts from a logged winner."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from metacleo.checks.digest import DIGEST_LENGTH, table_digest
from metacleo.ensembles.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.fitting import Start
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.suggestion import Suggestion
from metacleo.jobs.tracked_fit import Fitting, tracked_fit
from metacleo.loading import load_winner
from metacleo.options import REFINE_TRIALS, checked_options
from metacleo.sources.examples import Examples, called_text
from metacleo.sources.locations import Data, described
from metacleo.sources.reading import overridden
from metacleo.targets.labelled import labelled_rows
from metacleo.tracking.store import existing_store
from metacleo.tracking.suggestion import find_suggestion, winner_id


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
    winner = load_winner(f"models:/{winner_id(find_suggestion(existing_store(), run_id))}")
    setup = winner.summary.setup
    checked = checked_options(
        {**setup.options, "task": winner.summary.task, "refine_trials": REFINE_TRIALS, **options}
    )
    wanted.progress("Reading the table", 0, 0)
    read_options = overridden(setup.read_options, read_options)
    # A fit in Python was given these columns with their types.
    for as_text in dict.fromkeys([tuple(called_text(setup.options)), ()]):
        examples = Examples.read(data, setup.target, setup.weight, read_options, as_text=as_text)
        training = examples.part(data, "training").with_columns(winner.summary.kinds)
        if _was_fitted_on(winner, training):
            break
    else:
        raise MetaCLEOError(
            f"The data in {described(data)!r} differs from what run {run_id} was fitted on. Give "
            "that table, or fit the winner on this one with: "
            f"metacleo retrain runs:/{run_id}/model DATA"
        )
    start = Start.after(winner, checked, winner.score)
    return tracked_fit(Fitting(data, training, checked, read_options, start, run_id), wanted)


def _was_fitted_on(winner: Winner, examples: Examples) -> bool:
    digest = str(winner.summary.digest)
    if len(digest) == DIGEST_LENGTH:
        given = examples.X, examples.y, examples.weights, winner.summary.task, examples.styles
        return digest == table_digest(labelled_rows(*given))
    from metacleo.migrations.digests import format_1_digests_by

    with suppress(MetaCLEOError):  # the model cannot even read another table
        options = checked_options(winner.summary.setup.options)
        return digest in format_1_digests_by(winner.predictor, examples, options)
    return False
