"""A study's trials as child runs, from which an interrupted study resumes."""

from contextlib import suppress
from hashlib import sha256

from mlflow.entities import Run, ViewType
from pydantic import ValidationError

from metacleo.checks.digest import DIGEST_LENGTH
from metacleo.refinement.journal import Journal, TrialRecord
from metacleo.tracking import runs
from metacleo.tracking.calls import if_possible
from metacleo.tracking.children import write_children
from metacleo.tracking.pages.markdown import DESCRIPTION
from metacleo.tracking.pages.trial_text import curve_points, trial_text
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import Store

_STUDY = "metacleo.study"
_FILE = "trial.json"


def read_trial(store: Store, run: Run) -> TrialRecord:
    content = store.read_artifact(run, _FILE)
    with suppress(ValidationError):
        return TrialRecord.model_validate_json(content)
    from metacleo.migrations.studies import TrialOfFormat1

    return TrialOfFormat1.model_validate_json(content).upgraded()


class RunJournal(Journal):
    """A store that fails does not stop the study: its trials wait in `unwritten`."""

    def __init__(self, store: Store, parent: Run, start: RunData) -> None:
        self._store, self._parent, self._start = store, parent, start
        self.unwritten: list[RunData] = []

    def open(self, digest: str, start: str) -> list[TrialRecord]:
        store, records = self._store, {}
        study = sha256(f"{digest} {start}".encode()).hexdigest()[:DIGEST_LENGTH]
        with if_possible():
            for parent in self._interrupted(study):
                children = runs.children(store, parent, ViewType.ACTIVE_ONLY)
                for child in (run for run in children if run.data.tags.get(runs.KIND) == "trial"):
                    with suppress(ValidationError):  # it is run again
                        record = read_trial(store, child)
                        records[record.number] = record
            RunData(tags={_STUDY: study}).write(store, self._parent)
            for record in records.values():
                self._draw(record)
        return [records[number] for number in sorted(records)]

    def _interrupted(self, study: str) -> list[Run]:
        where = f"tags.`{_STUDY}` LIKE '%' and attributes.status != 'FINISHED'"
        found = self._store.runs(self._parent.info.experiment_id, where)
        same = [run for run in found if run.data.tags[_STUDY] == study]
        if older := [run for run in found if len(run.data.tags[_STUDY]) != DIGEST_LENGTH]:
            from metacleo.migrations.studies import job_of

            job = job_of({k: str(v) for k, v in self._start.params.items()}, self._start.tags)
            for run in (run for run in older if job_of(run.data.params, run.data.tags) == job):
                same.append(run)
                with if_possible():  # so that next month's file of that name does not take it up
                    RunData(tags={_STUDY: study}).write(self._store, run)
        return same

    def write(self, record: TrialRecord) -> None:
        params = {key.split(".")[-1]: value for key, value in record.params.items()}
        self.unwritten.append(
            RunData(
                name=f"trial {record.number}",
                tags={
                    runs.KIND: "trial",
                    "metacleo.state": record.state,
                    DESCRIPTION: trial_text(record),
                },
                params=params,
                metrics=record.figures,
                files={_FILE: record.model_dump_json(indent=1)},
            )
        )
        if len(self.unwritten) == 1:
            with if_possible():
                write_children(self._store, self._parent, self.unwritten)
                self.unwritten.clear()
                self._draw(record)

    def _draw(self, record: TrialRecord) -> None:
        RunData(metrics=curve_points(record)).write(self._store, self._parent, step=record.number)
