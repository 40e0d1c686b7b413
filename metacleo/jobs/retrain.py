"""The retrain job: a logged winner's recipe, fitted on new data and compared with it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.errors import Notice, notice
from metacleo.jobs.comparison import Comparison
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.suggestion import Suggestion
from metacleo.jobs.tracked_fit import Fitting, tracked_fit
from metacleo.options import checked_options
from metacleo.sources.examples import Examples
from metacleo.sources.frames import locate
from metacleo.sources.places import Place
from metacleo.tracking.registry import other_champion
from metacleo.tracking.store import Store
from metacleo.tracking.winner import Winner, load_winner

_REGISTERED = re.compile(r"models:/([^/@]+)[/@].+")
_FEWEST_ROWS_FOR_DRIFT = 100


def retrain(
    model_uri: str,
    data: Place,
    options: Mapping[str, Any] = {},
    *,
    read_options: Mapping[str, Any] = {},
    **outputs: Any,
) -> Suggestion:
    """A registered model gets a new version. Its options hold unless `options` has others."""
    wanted = OutputOptions(**outputs)
    if wanted.register is None and (registered := _REGISTERED.fullmatch(model_uri)):
        wanted = replace(wanted, register=registered[1])
    wanted.check([data])
    old = load_winner(model_uri)
    setup = old.origin.setup
    wanted.progress("Reading the table", 0, 0)
    read_options = setup.read_options | dict(read_options)
    training = Examples.read(data, setup.target, setup.weight, read_options).part(data, "training")
    training = _with_known_columns(training, old)
    drift = _drift(old, training)
    inherited = _for_columns(setup.options, list(training.X)) | {"refine_trials": 0}
    checked = checked_options(inherited | dict(options))
    rivals = {"the old model": old}
    if wanted.register and wanted.promote:
        champion = other_champion(Store(), wanted.register, old.origin.run_id)
        rivals |= {"the champion": load_winner(champion)} if champion else {}
    for rival in rivals.values():
        rival.predictor.schema.parse(training.X[:1])

    def compare(result: Suggestion, evidence: FitDiagnostics) -> None:
        model, scorer = result.model, result.model.predictor_.scorer
        compared = {
            name: Comparison.of(r, training, evidence, scorer) for name, r in rivals.items()
        }
        result.comparison = compared["the old model"]
        model.warnings_ += drift
        objections = [comparison.objection(name) for name, comparison in compared.items()]
        if model.score_.includes_baseline:
            objections.append("it is not clearly better than guessing the commonest class")
        result.objection = next(filter(None, objections), None)
        if wanted.promote and result.objection:
            message = f"The new model is not promoted: {result.objection}."
            model.warnings_.append(notice("promotion", message))

    fitting = Fitting(data, training, checked, read_options, None, old.recipe, old.origin.run_id)
    return tracked_fit(fitting, wanted, compare)


def _with_known_columns(examples: Examples, old: Winner) -> Examples:
    """Under their old names and without new ones, so that the old model's callers keep working."""
    known = list(old.predictor.schema.kinds)
    places = zip(known, locate(known, list(examples.X)), strict=True)
    found = {name: place for name, place in places if place is not None}
    X = examples.X.iloc[:, list(found.values())].set_axis(list(found), axis="columns")
    return replace(examples, X=X)


def _for_columns(options: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    """A column that was dropped need not be in the new table."""
    places = zip(options["drop"], locate(options["drop"], columns), strict=True)
    return options | {"drop": [name for name, place in places if place is not None]}


def _drift(old: Winner, examples: Examples) -> list[Notice]:
    schema = old.predictor.schema
    table = schema.parse(examples.X)
    fresh = ~old.imprint.has_seen(table)
    table = table.take(fresh) if fresh.sum() >= _FEWEST_ROWS_FOR_DRIFT else table
    return [
        notice("drift", f"Column {name!r} has drifted (stability index {index:.2f}).", name)
        for name, index in old.imprint.drift(table).items()
        if schema.kinds[name] != "date"  # dates always move on
    ]
