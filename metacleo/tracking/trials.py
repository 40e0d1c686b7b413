"""A study's trials as child runs, from which an interrupted study resumes."""

from contextlib import suppress
from itertools import count, takewhile

from mlflow.entities import Run, ViewType
from pydantic import ValidationError

from metacleo.refinement.journal import Journal, TrialRecord
from metacleo.tracking import runs
from metacleo.tracking.calls import if_possible
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import Store

_STUDY = "metacleo.study"
_FILE = "trial.json"


class RunJournal(Journal):
    """A store that fails does not stop the study: its trials wait in `unwritten`."""

    def __init__(self, store: Store, parent: Run) -> None:
        self._store, self._parent = store, parent
        self.unwritten: list[RunData] = []

    def open(self, study: str) -> list[TrialRecord]:
        store, records = self._store, {}
        where = f"tags.`{_STUDY}` = '{study}' and attributes.status != 'FINISHED'"
        with if_possible():
            for parent in store.runs(self._parent.info.experiment_id, where):
                children = runs.children(store, parent, ViewType.ACTIVE_ONLY)
                for child in (run for run in children if run.data.tags.get(runs.KIND) == "trial"):
                    with suppress(ValidationError):  # it is run again
                        record = TrialRecord.model_validate_json(store.read_artifact(child, _FILE))
                        records[record.number] = record
            RunData(tags={_STUDY: study}).write(store, self._parent)
        return [records[number] for number in takewhile(records.__contains__, count())]

    def write(self, record: TrialRecord) -> None:
        params = {key.split(".")[-1]: value for key, value in record.params.items()}
        self.unwritten.append(
            RunData(
                name=f"trial {record.number}",
                tags={runs.KIND: "trial", "metacleo.state": record.state},
                params=params | runs.recipe_outline(record.recipe),
                metrics={"brier": record.brier},
                files={_FILE: record.model_dump_json(indent=1)},
            )
        )
        if len(self.unwritten) == 1:
            with if_possible():
                self.unwritten[0].write_child(self._store, self._parent)
                self.unwritten.clear()
