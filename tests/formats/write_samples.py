"""Packs a sample of each stored format: python -m tests.formats.write_samples N.tar.xz

N is the version of the model format. Run it just before that version is released. The files of
released versions are never written again.
"""

import json
import os
import pickle
import sys
import tarfile
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args
from unittest.mock import patch

import pandas as pd
from mlflow.artifacts import download_artifacts

from metacleo import MetaCLEOError, load_model
from metacleo.ensembles.recipe import Recipe
from metacleo.fitting import Start, fit_table
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.predict import predict
from metacleo.jobs.repository import export_tasks
from metacleo.jobs.steps.fit_request import Fitting
from metacleo.jobs.steps.tracked_fit import tracked_fit
from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.member import Member, Transform
from metacleo.options import Options
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.models.winners import save_new
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun
from tests.samples import customers, examples_in
from tests.stores import SmallSeed


def every_learner_and_view():
    members = {name: Member.middle(name) for name in learners_for("classification")}
    for name in sorted(LEARNERS, key=lambda name: name not in ("decision_tree", "gaussian_nb")):
        for view in LEARNERS[name].views:
            if view not in {member.view for member in members.values()}:
                members[view] = Member.middle(name, view)
    return Recipe(members=tuple(members.values()), fusion="simple_average")


def write_model():
    """A fit that was kept for later: the folder of a winner, and its logbook."""
    X, y = customers(80)
    table = X.assign(remark=X.town + " pays for " + X.age.astype(str) + " months", label=y)
    pd.concat([table, table[:12]]).to_csv("table.csv", index=False)
    recipe, training = every_learner_and_view(), examples_in("table.csv", "label")
    Path("recipe.json").write_text(recipe.model_dump_json())
    options = Options(strategy="nearest")  # which keeps knn and rbf_svm
    fitting = Fitting("table.csv", training, options, {}, Start(recipe))
    with (
        patch.object(SuggestionRun, "complete", side_effect=MetaCLEOError("down")),
        suppress(MetaCLEOError),
    ):
        tracked_fit(fitting, OutputOptions())
    (folder,) = Path().glob("metacleo-*")
    folder.rename("model")
    predict("model", "table.csv", output="predictions.csv")
    Path("estimator.pickle").write_bytes(pickle.dumps(load_model("model")))


def write_amount_model():
    X, _ = customers(120)
    table = X.assign(price=(X.age.fillna(40) ** 1.5 + 30 * X.town.str.len()).round(2))
    table.to_csv("prices.csv", index=False)
    members = [Member.middle(name) for name in learners_for("regression") if name != "text_svm"]
    members = [member for member in members if not member.definition.stores_rows]
    members += [Member(learner="ridge", view="standard", transform=t) for t in get_args(Transform)]
    start = Start(Recipe(members=tuple(members), fusion="simple_average"))
    fit = fit_table(examples_in("prices.csv", "price"), Options(), SeedRepository(), start)
    save_new(fit.winner, "amount_model")
    predict("amount_model", "prices.csv", output="amounts.csv")


def write_repository():
    repository, seed = open_repository(), SmallSeed()
    record = seed.record(seed.tasks()[0].task_id)
    newer = {"format_version": 2, "column_sketch": (1, 2), "validation": "grouped"}
    pool = record.pool.model_copy(update={"revisions": [1] * len(record.pool.members)})
    summary = record.summary.model_copy(update=newer)
    repository.add(record.model_copy(update={"summary": summary, "pool": pool}))
    export_tasks("export.json")
    store, described = repository.store, []
    for run in store.runs(repository.experiment_id, ""):
        names = [one.path for one in store.client.list_artifacts(run.info.run_id) if not one.is_dir]
        files = {name: store.read_artifact(run, name).decode() for name in names}
        described.append({**run.data.to_dictionary(), "id": run.info.run_id, "files": files})
    tags = store.client.get_experiment(repository.experiment_id).tags
    Path("repository.json").write_text(json.dumps({"tags": tags, "runs": described}))
    model = download_artifacts(f"runs:/{run.info.run_id}/model", dst_path="copy")
    Path(model, "model.pkl").rename("ensemble.pickle")


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "x:xz") as archive, TemporaryDirectory() as work, chdir(work):
        os.environ["XDG_CACHE_HOME"] = f"{work}/cache"
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        write_model(), write_amount_model(), write_repository()
        for path in Path().iterdir():
            if path.suffix in (".json", ".csv", ".pickle") or path.name.endswith("model"):
                archive.add(path, filter=lambda one: None if "__pycache__" in one.name else one)
