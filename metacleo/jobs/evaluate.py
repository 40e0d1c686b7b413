"""The evaluate job: whether a stored model still works on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from metacleo.assessment.evaluation import Evaluation
from metacleo.errors import without_cell
from metacleo.jobs.steps.evaluated_table import evaluation_of
from metacleo.loading import load_winner
from metacleo.options import Progress, no_progress
from metacleo.report.evaluation_page import render_evaluation
from metacleo.runtime.suspects import suspect_notices
from metacleo.sources.locations import Data, Place, described
from metacleo.sources.places import check_destination, writable
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.evaluations import TRUSTED, Subject
from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages.markdown import figure
from metacleo.tracking.runs import RunData, finishing
from metacleo.tracking.store import Store, require_server
from metacleo.tracking.suggestions.suggestion_run import begin_run


@dataclass(frozen=True)
class LoggedEvaluation:
    found: Evaluation
    model: str  # its name and version, or else its URI
    run_id: str

    @property
    def trusted(self) -> bool:
        return self.found.trusted

    def as_json(self) -> dict[str, Any]:
        return {"run_id": self.run_id, "model": self.model, **self.found.as_json()}


def evaluate(
    model_uri: str,
    data: Data,
    *,
    target: str | None = None,
    by: Sequence[str] = (),
    report: Place | None = None,
    experiment: str | None = None,
    read_options: Mapping[str, Any] = {},
    progress: Progress = no_progress,
) -> LoggedEvaluation:
    """Scores the rows that have a label, checks all of them for changes, and logs a run."""
    if report:
        check_destination(report, [data])
    require_server()
    winner = load_winner((subject := Subject.of(model_uri)).uri)
    found, title = evaluation_of(winner, data, target, by, read_options, progress)
    suspects = suspect_notices(winner.summary.warnings, winner.predictor.parser.columns)
    weak = [told for told in winner.summary.warnings if told["kind"] == "baseline"]
    found = replace(found, warnings=suspects + weak + found.warnings)

    progress("Logging to MLflow", 0, 0)
    store, source = Store(), winner.summary.run_id
    run = begin_run(store, experiment, subject.start_data(title, described(data), source))
    with mlflow_calls(), finishing(store, run):
        page = render_evaluation(found, winner, subject.title, title, run.info.run_id)
        _result_data(found, subject, page).write(store, run)
        subject.link(store, run, source, found.trusted)
        subject.describe(store, run, _findings(found), found.trusted)
    if report:
        with writable(report) as path:
            path.write_text(page, encoding="utf-8")
    return LoggedEvaluation(found, subject.title, run.info.run_id)


def _findings(found: Evaluation) -> list[str]:
    promised, metric = found.promised, found.promised.metric.replace("_", " ")
    sentences = [found.headline, *(without_cell(told)["message"] for told in found.alarms[:3])]
    if found.score is not None:
        sentences.append(
            f"On {found.rows:,} rows, {metric} is {figure(found.score)}, where "
            f"{figure(promised)} was promised."
        )
    return sentences


def _result_data(found: Evaluation, subject: Subject, page: str) -> RunData:
    causes = " ".join(without_cell(told)["message"] for told in found.alarms)
    return RunData(
        tags={TRUSTED: str(found.trusted).lower(), "metacleo.metric": found.promised.metric}
        | {md.DESCRIPTION: _description(found, subject)}
        | ({"metacleo.alarms": causes[:4000]} if causes else {}),
        params={"rows": found.rows},
        metrics={
            **{f"observed_{name}": value for name, value in found.metrics.items()},
            **{f"promised_{name}": value for name, value in found.promised_metrics.items()},
            f"estimated_{found.promised.metric}": found.estimated,
            "observed_coverage": found.coverage,
            "alarms": len(found.alarms),
            "drifted_columns": len(found.drift),
        },
        files={"report.html": page},
    )


def _description(found: Evaluation, subject: Subject) -> str:
    metric, version = found.promised.metric, subject.version
    page = md.version_page(version.name, int(version.version)) if version else None
    now = f" Now it is {md.figure(found.score)}." if found.score is not None else ""
    return md.page(
        f"**{found.headline}** Evaluates {md.link(md.name(subject.title), page)} on "
        f"{found.rows:,} rows. It promised {md.figures({metric: found.promised})}.{now}",
        *(
            md.bullets(title, (md.text(without_cell(told)["message"]) for told in notices))
            for title, notices in (("Causes", found.alarms), ("Worth knowing", found.warnings))
        ),
        "The artifact `report.html` has the details.",
    )
