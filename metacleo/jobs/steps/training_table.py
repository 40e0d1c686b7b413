"""Reading again the very table that a winner was fitted on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from metacleo.checks.digest import DIGEST_LENGTH, table_digest
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.jobs.steps.window import Window
from metacleo.options import Options, checked_options
from metacleo.sampling.tables import TableRequest
from metacleo.sources.examples import Examples, called_text
from metacleo.sources.limits import MAX_ROWS
from metacleo.sources.locations import Data
from metacleo.targets.labelled import labelled_rows


def training_table(
    winner: Winner, data: Data, options: Options, read_options: Mapping[str, Any]
) -> tuple[Examples, bool]:
    """The rows and columns of `data` that the winner would have got, and whether it did."""
    setup = winner.summary.setup
    if setup.target is None:
        raise unnamed_label()
    window = Window.of(setup.window, setup.window_columns) if setup.window else None
    drawing, readings = replace(options, sample_rows=MAX_ROWS), []
    if setup.sample:
        drawing = checked_options(setup.options | setup.sample.options)
    # A fit in Python was given these columns with their types.
    for as_text in dict.fromkeys([tuple(called_text(setup.options)), ()]):
        request = TableRequest(data, setup.target, setup.weight, read_options, as_text)
        readings.append(request.examples(drawing, window=window).with_columns(winner.summary.kinds))
        if _was_fitted_on(winner, readings[-1], options):
            return readings[-1], True
    return readings[0], False


def unnamed_label() -> MetaCLEOError:
    return MetaCLEOError(
        "The model was fitted on labels without a name, so its label column is not known. "
        "Fit it on a pandas Series that has the column's name."
    )


def _was_fitted_on(winner: Winner, examples: Examples, options: Options) -> bool:
    digest = str(winner.summary.digest)
    if len(digest) == DIGEST_LENGTH:
        given = examples.X, examples.y, examples.weights, winner.summary.task, examples.styles
        return digest == table_digest(labelled_rows(*given))
    from metacleo.migrations.digests import format_1_digests_by

    with suppress(MetaCLEOError):  # the model cannot even read another table
        return digest in format_1_digests_by(winner.predictor, examples, options)
    return False
