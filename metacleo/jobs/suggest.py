"""The suggest job: search for a table's best ensemble, starting from the store's repository."""

from collections.abc import Mapping
from typing import Any

from metacleo.jobs.examples import read_test, read_training
from metacleo.jobs.inputs import Source
from metacleo.jobs.suggestion import Suggestion
from metacleo.jobs.tracked_fit import Delivery, Fitting, tracked_fit
from metacleo.options import checked_options


def suggest(
    data: Source,
    target: str | None = None,
    options: Mapping[str, Any] = {},
    *,
    test: Source | None = None,
    weight: str | None = None,
    read_options: Mapping[str, Any] = {},
    **delivery: Any,
) -> Suggestion:
    """Fits with the estimator's `options`. Further keywords are those of `Delivery`."""
    checked, wanted = checked_options(options), Delivery(**delivery)
    wanted.check([data, test])
    wanted.progress("Reading the table", 0, 0)
    training = read_training(data, target, weight, read_options)
    held_out = read_test(test, training, checked, read_options) if test else None
    return tracked_fit(Fitting(data, training, checked, dict(read_options), held_out), wanted)
