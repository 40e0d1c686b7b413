"""A study's trials as child runs, from which an interrupted study resumes."""

from contextlib import suppress
from itertools import count, takewhile

from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from pydantic import ValidationError

from metacleo.refinement.journal import Journal, TrialRecord
from metacleo.tracking import runs
from metacleo.tracking.store import Store

_STUDY = "metacleo.study"
_FILE = "trial.json"


class RunJournal(Journal):
    def __init__(self, store: Store, parent: Run) -> None:
        self._store, self._parent = store, parent

    def open(self, study: str) -> list[TrialRecord]:
        store, experiment_id = self._store, self._parent.info.experiment_id
        where = f"tags.`{_STUDY}` = '{study}' and attributes.status != 'FINISHED'"
        records = {}
        for parent in store.runs(experiment_id, where):
            trials = (
                f"tags.`{runs.KIND}` = 'trial' and tags.`{runs.PARENT}` = '{parent.info.run_id}'"
            )
            for child in store.runs(experiment_id, trials):
                with suppress(ValidationError, MlflowException, OSError):  # it is run again
                    record = TrialRecord.model_validate_json(store.read_artifact(child, _FILE))
                    records[record.number] = record
        runs.log_values(store, self._parent, tags={_STUDY: study})
        return [records[number] for number in takewhile(records.__contains__, count())]

    def write(self, record: TrialRecord) -> None:
        store, tags = self._store, {runs.KIND: "trial", "metacleo.state": record.state}
        child = runs.child_run(store, self._parent, f"trial {record.number}", tags)
        with runs.finishing(store, child):
            params = {key.split(".")[-1]: value for key, value in record.params.items()}
            params |= runs.recipe_outline(record.recipe)
            runs.log_values(store, child, metrics={"brier": record.brier}, params=params)
            store.client.log_text(child.info.run_id, record.model_dump_json(indent=1), _FILE)
