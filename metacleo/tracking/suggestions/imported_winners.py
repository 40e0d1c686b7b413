"""The run of a winner that comes from another store, or from `model.save`."""

import json
from contextlib import suppress
from hashlib import sha256

from mlflow.entities import Run

from metacleo.ensembles.winners.winner import Winner
from metacleo.runtime.suspects import suspect_notices
from metacleo.tracking import REPOSITORY_EXPERIMENT, runs
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.failures import Missing, NotAllowed
from metacleo.tracking.models.winners import winner_tags
from metacleo.tracking.runs import SUSPECTS, RunData
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.pending_run import PendingRun, start_data
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun

_ORIGIN = "metacleo.imported_from"  # the id of its first run, or else a digest of its summary


@mlflow_calls()
def imported_run(
    store: Store, winner: Winner, experiment: str | None
) -> tuple[SuggestionRun, PendingRun]:
    """The run that this store has for it already, or else a new one; and what that is to hold."""
    first_id = winner.summary.run_id or ""
    summary = winner.summary_file()["summary.json"]
    origin = first_id if first_id.isalnum() else sha256(summary).hexdigest()[:32]
    pending = _pending_run(winner, experiment, origin)
    if run := _earlier_run(store, origin):
        return SuggestionRun(store, run), pending
    return SuggestionRun.begin(store, experiment, pending.start), pending


def _earlier_run(store: Store, origin: str) -> Run | None:
    with suppress(Missing, NotAllowed), mlflow_calls():
        if not runs.is_deleted(run := store.client.get_run(origin)):
            return run
    where = f"tags.`{_ORIGIN}` = '{origin}'"
    return next(iter(store.client.search_runs(store.experiments(), where, max_results=1)), None)


def _pending_run(winner: Winner, experiment: str | None, origin: str) -> PendingRun:
    summary, score, recipe = winner.summary, winner.score, winner.ensemble.recipe
    start = start_data("another store", "", summary.setup, None)
    start.tags[_ORIGIN] = origin
    leaks = suspect_notices(summary.warnings, winner.predictor.parser.columns)
    suspects = {SUSPECTS: json.dumps([told["column"] for told in leaks[:20]])} if leaks else {}
    low, high = score.interval
    result = RunData(
        tags=winner_tags(winner) | suspects,
        params={"rows": round(sum(summary.class_rows))} | runs.recipe_outline(recipe),
        metrics={"score": score, "score_low": low, "score_high": high, "baseline": score.baseline},
        files=runs.recipe_file(recipe),
    )
    return PendingRun(
        experiment=experiment,
        data="imported",
        start=start,
        result=result,
        profile={},
        children=[],
        register_as=None,
        promote=False,
        task=None,
        repository_experiment=REPOSITORY_EXPERIMENT,
    )
