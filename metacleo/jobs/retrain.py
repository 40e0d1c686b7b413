"""The retrain job: a logged winner's recipe, fitted on new data and compared with it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import Notice, notice
from metacleo.fitting import FitResult, Start
from metacleo.jobs.log import declined_notice
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.steps.comparison import Comparison
from metacleo.jobs.steps.drift import drift_notices
from metacleo.jobs.steps.fit_request import Fitting
from metacleo.jobs.steps.tracked_fit import tracked_fit
from metacleo.jobs.steps.training_table import unnamed_label
from metacleo.jobs.steps.window import Window
from metacleo.jobs.suggestion import Suggestion
from metacleo.loading import load_winner
from metacleo.options import Options, checked_options
from metacleo.sampling.tables import TableRequest
from metacleo.sources.examples import Examples, called_text
from metacleo.sources.frames import locate
from metacleo.sources.locations import Data
from metacleo.sources.reading import overridden
from metacleo.tracking.models.labels import Label
from metacleo.tracking.models.registry import champion_of, check_label
from metacleo.tracking.store import Store

_OLD = "the old model"
_REGISTERED = re.compile(r"models:/([^/@]+)[/@].+")


def retrain(
    model_uri: str,
    data: Data,
    options: Mapping[str, Any] = {},
    *,
    window: str | None = None,
    read_options: Mapping[str, Any] = {},
    **outputs: Any,
) -> Suggestion:
    """A registered model gets a new version. Its options hold unless `options` has others.

    A `window` such as "12M" keeps only the latest rows.
    """
    wanted, latest = OutputOptions(**outputs), None if window is None else Window.of(window)
    if wanted.register is None and (registered := _REGISTERED.fullmatch(model_uri)):
        wanted = replace(wanted, register=registered[1])
    wanted.check([data])
    old = load_winner(model_uri)
    if (setup := old.summary.setup).target is None:
        raise unnamed_label()
    setup.require_code(options)
    wanted.progress("Reading the table", 0, 0)
    read_options = overridden(setup.read_options, read_options)
    as_text = called_text(setup.options | dict(options))
    inherited = setup.options | {"refine_trials": 0, "task": old.summary.task}
    latest = latest and replace(latest, preferred=old.summary.time_columns)
    request = TableRequest(data, setup.target, setup.weight, read_options, as_text)
    training = request.examples(checked_options(inherited | dict(options)), window=latest)
    checked = checked_options(_for_columns(inherited, list(training.X)) | dict(options))
    training = training.with_columns(old.summary.kinds)
    notices = drift_notices(old, training) + _changed_defaults(old, checked)
    champion, rivals = _rivals(old, wanted)
    for rival in rivals.values():
        rival.predictor.parser.parse(training.X[:1])

    def compare(result: Suggestion, fit: FitResult) -> Suggestion:
        return _compared(result.with_warnings(notices), fit, training, rivals)

    start, source = Start.after(old, checked), old.summary.run_id
    fitting = Fitting(data, training, checked, read_options, start, source, champion=champion)
    kept = {"window": str(latest), "window_columns": old.summary.time_columns} if latest else {}
    return tracked_fit(replace(fitting, window=kept, retrains=old.summary.digest), wanted, compare)


def _rivals(old: Winner, wanted: OutputOptions) -> tuple[int | None, dict[str, Winner]]:
    """The champion's version, if it is to be replaced, and the models to compare with."""
    rivals = {_OLD: old}
    if not (wanted.register and wanted.promote) or wanted.new_label:
        return None, rivals
    check_label(store := Store(), wanted.register, Label.of(old))
    if not (champion := champion_of(store, wanted.register)):
        return 0, rivals
    if champion.run_id is None or champion.run_id != old.summary.run_id:
        rivals["the champion"] = load_winner(f"models:/{wanted.register}/{champion.version}")
    return int(champion.version), rivals


def _compared(
    result: Suggestion, fit: FitResult, training: Examples, rivals: dict[str, Winner]
) -> Suggestion:
    compared = {name: Comparison.of(rival, training, fit) for name, rival in rivals.items()}
    objections = [comparison.objection(name) for name, comparison in compared.items()]
    if not fit.winner.score.beats_guessing:
        objections.append("it is not clearly better than guessing")
    objection = next(filter(None, objections), None)
    result = replace(result, comparison=compared[_OLD], objection=objection)
    if objection and result.promotion_asked:
        return result.with_warnings([declined_notice(objection)])
    return result


def _changed_defaults(old: Winner, options: Options) -> list[Notice]:
    """Of the options that the old model has only because they were the defaults then."""
    now = Options()
    return [
        notice(
            "defaults",
            f"The option {name} stays {then!r}, as in the old model. Its default is now "
            f"{getattr(now, name)!r}: give the option to change it.",
        )
        for name, then in old.summary.former_defaults.items()
        if getattr(options, name) == then
    ]


def _for_columns(options: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    """A column that was dropped need not be in the new table."""
    places = zip(options["drop"], locate(options["drop"], columns), strict=True)
    return options | {"drop": [name for name, place in places if place is not None]}
