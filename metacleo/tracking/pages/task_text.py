"""The descriptions of a repository's runs. Like them, they name no column and quote no cell."""

from metacleo.repository.records import EnsembleRecord, TaskRecord, TaskSummary
from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages.names import ensemble_name
from metacleo.tracking.pages.winner_text import members_of

_SHOWN = ("accuracy", "balanced_accuracy", "double_fault", "r2", "ambiguity")
_UNFITTED = (
    "**Its model is not fitted**, so it cannot be served. Load it with "
    "`mlflow.sklearn.load_model` and call `fit`."
)


def task_text(record: TaskRecord, pages: dict[str, str]) -> str:
    """`pages` are those of its ensembles, by name."""
    task = record.summary
    label = f"{task.classes:,} classes" if task.classes else "an amount to predict"
    lines = [
        f"{md.link(md.name(ensemble_name(one.name)), pages.get(one.name))}: {_figures(one)}"
        for one in record.ensembles
    ]
    return md.page(
        f"A past task, **{md.name(task.name)}**: {task.rows:,} rows, {task.columns:,} columns and "
        f"{label}. A suggestion for a similar table starts from what worked here. Delete this run "
        "and none will.",
        f"Source: {md.text(task.source)}" if task.source else "",
        f"Credit: {md.text(task.credit)}" if task.credit else "",
        md.bullets(f"Its ensembles, on {_rows(task)}", lines),
    )


def ensemble_text(task: TaskSummary, ensemble: EnsembleRecord, page: str, fitted: bool) -> str:
    state = "Its model is fitted on that task's table." if fitted else _UNFITTED
    return md.page(
        f"An ensemble of the past task {md.link(md.name(task.name), page)}. On {_rows(task)} it "
        f"had {_figures(ensemble)}. {state}",
        f"It has {members_of(ensemble.recipe)}.",
    )


def _figures(ensemble: EnsembleRecord) -> str:
    return md.figures({name: ensemble.metrics[name] for name in _SHOWN if name in ensemble.metrics})


def _rows(task: TaskSummary) -> str:
    return "the validation rows that chose among them" if task.remembered_at else "held-out rows"
