"""The names, descriptions and leading charts of a suggestion's run, model and candidates."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from mlflow.entities import Run

from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.tracking import runs
from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages import names, winner_text
from metacleo.tracking.pages.linking import add_to_run, link_to, page_of
from metacleo.tracking.pages.winner_text import deciding_metric, validated
from metacleo.tracking.past_tasks.index import read_index
from metacleo.tracking.past_tasks.task_runs import task_runs
from metacleo.tracking.runs import SOURCE_RUN, RunData, is_finished
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.pending_run import PendingRun

# The UI makes a section of a prefix, and shows it above the many charts of the meta-features.
_CHARTS = "scores/"


class SuggestionPages:
    """Only what is in the run's own store is linked."""

    def __init__(self, store: Store, run: Run, pending: PendingRun, winner: Winner) -> None:
        self._store, self._run, self._pending, self._winner = store, run, pending, winner
        self._rows = {row["candidate"]: row for row in winner.summary.leaderboard}
        self._verb = "refined" if winner.summary.setup.options.get("refine_trials") else "retrained"
        name = run.info.run_name
        if SOURCE_RUN in pending.start.tags and name == pending.start.name:
            name += f", {self._verb}"
        self.run_name = names.with_alarm(name, winner)
        self.model_name = names.model_name(self.run_name, run.info.run_id)

    def model_text(self) -> str:
        run = md.link("its run", page_of(self._run))
        return md.page(*self._about(f"The report and the other candidates are in {run}."))

    def charts(self) -> dict[str, float | None]:
        """Each names its metric, so that runs of different metrics share no chart."""
        score, metrics = self._winner.score, self._pending.result.metrics
        figures = {
            f"expected_{score.metric}": score,
            f"expected_{score.metric}_low": score.interval[0],
            f"expected_{score.metric}_high": score.interval[1],
            f"guessing_{score.metric}": score.baseline,
            f"test_{score.metric}": metrics.get(f"test_{score.metric}"),
            f"versus_new_{score.metric}": metrics.get("compared_new"),
            f"versus_old_{score.metric}": metrics.get("compared_old"),
        }
        first = next(iter(self._rows.values()), None)
        return {_CHARTS + k: v for k, v in figures.items()} | (
            self._validated(first) if first else {}
        )

    def child(self, child: RunData) -> RunData:
        """A candidate of the leaderboard under its full name; any other child as it is."""
        if child.tags.get(runs.KIND) != "candidate" or child.name not in self._rows:
            return child
        row, source = self._rows[child.name], child.tags.get(SOURCE_RUN)
        is_here = source and row["task"] and self._task_pages
        page = md.run_page(str(self._repository_id), str(source)) if is_here else None
        text = winner_text.candidate_text(self._winner, row, child.params, page)
        # A fit that was saved in format 1 has a `score` for each candidate.
        metrics = {key: value for key, value in child.metrics.items() if key != "score"}
        return RunData(
            name=names.of_run(winner_text.row_name(row), self._run.info.run_id),
            tags=child.tags | {md.DESCRIPTION: text},
            params=child.params,
            metrics=metrics | self._validated(row),
            files=child.files,
        )

    def describe_run(self, children: Mapping[str, str], model_id: str) -> None:
        """`children` are their ids by name. The run that it came from gets a link too."""
        winner, run = self._winner, self._run
        full_names = [
            names.of_run(winner_text.row_name(r), run.info.run_id) for r in self._rows.values()
        ]
        page = partial(md.run_page, run.info.experiment_id)
        pages = [page(children[name]) if name in children else None for name in full_names]
        model = md.link("The model", f"#/experiments/{run.info.experiment_id}/models/{model_id}")
        report = md.link("the report", f"{page_of(run)}/artifacts/report.html")
        has_report = "report.html" in self._pending.result.files
        text = md.page(
            *self._about(f"{model} and {report} are here." if has_report else f"{model} is here."),
            winner_text.leaderboard_text(winner, pages) if self._rows else "",
            winner_text.neighbors_text(winner, self._task_pages),
        )
        RunData(tags={md.DESCRIPTION: text}).write(self._store, run)
        if self.run_name != run.info.run_name:
            self._store.client.update_run(run.info.run_id, name=self.run_name)
        if source := self._source:
            link = md.link(md.name(self.run_name), page_of(run))
            add_to_run(self._store, source.info.run_id, f"{self._verb.capitalize()} as {link}.")

    def _about(self, links: str) -> list[str]:
        result = self._pending.result
        data = md.name(Path(self._pending.data).name)
        origin = [f"Fitted on {int(result.params['rows']):,} rows ({data})."]
        origin += [f"It was {self._verb} from {link_to(self._source)}."] if self._source else []
        return winner_text.model_text(self._winner, result.metrics, " ".join([*origin, links]))

    def _validated(self, row: Mapping[str, Any]) -> dict[str, float]:
        figures, deciding = validated(self._winner, row), deciding_metric(self._winner)
        return figures | {f"{_CHARTS}ranked_by_{deciding}": figures[deciding]}

    @cached_property
    def _source(self) -> Run | None:
        with if_possible():
            if source := self._pending.start.tags.get(SOURCE_RUN):
                return self._store.client.get_run(source)
        return None

    @cached_property
    def _repository_id(self) -> str | None:
        with suppress(MetaCLEOError), mlflow_calls():  # it may be deleted, or closed to the user
            if found := self._store.find_experiment(self._pending.repository_experiment):
                return found.experiment_id
        return None

    @cached_property
    def _task_pages(self) -> dict[str, str]:
        with if_possible():
            if experiment_id := self._repository_id:
                index = read_index(self._store, self._store.client.get_experiment(experiment_id))
                wanted = [row["task_id"] for row in self._winner.summary.neighbors]
                ids = index.task_id[index.task_id.isin(wanted) & ~index.deleted]
                return {task: md.run_page(experiment_id, run_id) for run_id, task in ids.items()}
        return {}


def link_task(store: Store, run: Run, pending: PendingRun) -> None:
    """Links a suggestion and the task that it was remembered as, both ways."""
    with suppress(MetaCLEOError), mlflow_calls():
        repository = store.find_experiment(pending.repository_experiment)
        if not (repository and pending.task):
            return
        found = task_runs(store, repository.experiment_id, pending.task.summary.task_id)
        for task in [*filter(is_finished, found)][:1]:
            # By no name: a suggestion's names its label, which the repository must not know.
            add_to_run(
                store,
                task.info.run_id,
                f"It comes from {md.link('this suggestion', page_of(run))}.",
            )
            add_to_run(store, run.info.run_id, f"Remembered as the past task {link_to(task)}.")
