"""Packs e5f8955.tar.xz: a sample of all that a user can have from commit e5f8955.

It runs with that commit only, and never overwrites an archive:

    git worktree add ../e5f8955 e5f8955
    PYTHONPATH=../e5f8955 python tests/formats/write_e5f8955.py

`unpacking.unpack` opens the archive. Its `index.json` describes the rest, by relative paths:

    mlflow.db, mlruns/   registered winners, the repository and two interrupted studies
    saved-fit/           a fit that waits for `metacleo log`
    export.json          the repository's tasks
    estimators/          pickles of a fitted MetaCLEOClassifier
    tables/              training tables, and new rows for each
    predictions/         that commit's answers for the new rows, at full precision
"""

import json
import os
import pickle
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import chdir, closing, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

COMMIT = "e5f8955"


def is_the_commit():
    if not (package := find_spec("metacleo")) or not package.origin:
        return False
    git = ["git", "-C", str(Path(package.origin).parent)]
    head = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True)
    changes = subprocess.run([*git, "status", "--porcelain", "."], capture_output=True)
    return head.stdout.startswith(COMMIT) and not changes.stdout


# Before the imports, as other commits lack some of these names.
if not is_the_commit():
    sys.exit(f"Put an unchanged checkout of {COMMIT} on PYTHONPATH: no other may write this.")

# Ruff would sort these by which modules exist today.
# ruff: noqa: E402, I001
import mlflow
import numpy as np
import pandas as pd
from unpacking import ARCHIVE, LOCATIONS, PLACEHOLDER

from metacleo import MetaCLEOClassifier, MetaCLEOError
from metacleo.ensembles.fusion import FUSIONS
from metacleo.ensembles.recipe import Recipe
from metacleo.jobs.delivery import Delivery
from metacleo.jobs.predict import predict
from metacleo.jobs.refine import refine
from metacleo.jobs.repository import add_tables, export_tasks, forget_task
from metacleo.jobs.suggest import suggest
from metacleo.jobs.tracked_fit import Fitting, tracked_fit
from metacleo.learners.catalogue import LEARNERS
from metacleo.learners.member import Member
from metacleo.learners.views import VIEWS
from metacleo.learners.views.cache import blocks_of
from metacleo.options import Options
from metacleo.tables.examples import Examples
from metacleo.tables.kinds import KINDS
from metacleo.tracking.models import requirements
from metacleo.tracking.repository import open_repository
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import SuggestionRun
from metacleo.tracking.task_runs import erase
from metacleo.tracking.winner import load_winner

TARGET = "label"
NEW_ROWS, COPIES = 24, 6
TRIALS, FINISHED_TRIALS = 6, 3
SMALL = {"n_estimators": 24, "max_iter": 15, "max_leaf_nodes": 4, "width": 32, "centres": 200}
TWO, THREE = ["no", "yes"], ["basic", "plus", "première"]
PLAIN = ["age", "income", "visits", "town"]
MIXED = ["customer_id", *PLAIN, "member", "joined", "height", "remark", "reason", "planet"]
# Name: rows, columns, classes, and how many of the rows come twice.
TABLES = {
    "mixed-two": (110, MIXED, TWO, 20),
    "mixed-three": (120, MIXED, THREE, 0),
    "integers": (120, PLAIN, [-1, 2, 10, 30], 0),
    "booleans": (90, PLAIN, [False, True], 0),
    "copies": (90, [*PLAIN, "height", "joined"], THREE, 20),
    "commas": (80, ["age", "town", "price", "paid"], [0, 1], 0),
    "visits": (150, [*PLAIN, "shop", "joined", "weight"], TWO, 0),
    "lone-class": (40, PLAIN, TWO, 0),
    "constant": (30, ["planet"], TWO, 0),
    "default": (80, [*PLAIN, "joined"], TWO, 0),
    "saved": (80, [*PLAIN, "member"], THREE, 0),
    "added": (60, PLAIN, THREE, 0),
    "forgotten": (50, PLAIN, TWO, 0),
    "studied": (70, ["age", "income", "member"], TWO, 0),
    "frame": (70, [*PLAIN, "joined", "remark"], TWO, 0),
    "array": (60, ["age", "income", "visits"], [0, 1, 2], 0),
}


def made_up(rows, rng):
    """Every kind of column, and a noisy score that the label follows."""
    age, income = rng.integers(18, 80, rows), rng.lognormal(10, 0.5, rows).round(2)
    town = rng.choice(["Berlin", "Köln", "Paris", "Oslo"], rows, p=[0.4, 0.3, 0.2, 0.1])
    mood = rng.integers(0, 4, rows)
    moods = np.array(["very happy", "quite content", "a bit unsure", "really angry"])[mood]
    things = rng.choice(["price", "delivery", "café", "support", "app", "contract"], rows)
    reasons = [f"{a} {b} last year" for a in ("moved to", "wrote to", "left") for b in "ABCDEFGH"]
    joined = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 25_000, rows), "h")
    frame = pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in rng.permutation(9000)[:rows] + 1000],
            "age": age,
            "income": income,
            "visits": rng.poisson(3, rows),
            "town": town,
            "member": rng.random(rows) < 0.4,
            "joined": joined.strftime("%Y-%m-%d %H:%M"),
            "height": rng.normal(172, 9, rows).round(1),
            "remark": [
                f"{how} with the {thing} after {rng.integers(2, 40)} days"
                for how, thing in zip(moods, things, strict=True)
            ],
            "reason": rng.choice(reasons, rows),
            "planet": "Earth",
            "price": [f"{value / 100:.2f}".replace(".", ",") for value in income],
            "paid": joined.strftime("%d.%m.%Y"),
            "shop": [f"shop {number}" for number in rng.integers(0, 40, rows)],
            "weight": rng.choice([0.5, 1, 3], rows),
        }
    ).astype(object)
    frame.loc[[3, 11, 17], "town"] = ["Ulm", "Graz", "Graz"]
    frame.loc[[5, 19, rows - 1], "height"] = "about average"
    score = (age - 49) / 14 + 2 * np.log(income) + (town == "Berlin") + 0.4 * mood
    return frame, score + rng.normal(0, 0.9, rows)


def write_table(name, seed):
    rows, columns, classes, repeated = TABLES[name]
    rng = np.random.default_rng(seed)
    frame, score = made_up(rows + NEW_ROWS, rng)
    # Unequal shares, or class boosts would all be 1.
    cuts = np.quantile(score, (np.arange(1, len(classes)) / len(classes)) ** 0.7)
    frame[TARGET] = np.array(classes, object)[np.digitize(score, cuts)]
    if name == "lone-class":
        frame.loc[7, TARGET] = "maybe"
    for column in ("income", "town", "remark", "price", "paid"):
        frame.loc[rng.random(len(frame)) < 0.06, column] = None
    training, new = frame[:rows], frame[rows:].reset_index(drop=True)
    for row, column in enumerate(columns):
        new.loc[row, column] = None
    new.loc[14, ["town", "reason", "remark"]] = ["Lima", "never said why", "Völlig neu, 新しい!"]
    new.loc[15, ["age", "income", "town"]] = [120, 5e6, "Ulm"]
    new.loc[16, columns[1:]] = None
    table = {"training": f"tables/{name}.csv", "new_rows": f"tables/{name}-new.csv"}
    for part, file in (
        (pd.concat([training, training[:repeated]]), table["training"]),
        (pd.concat([new, training[-COPIES // 2 :], training[: COPIES // 2]]), table["new_rows"]),
    ):
        part[[*columns, TARGET]].to_csv(file, index=False)


def files_of(table):
    training, new_rows = f"tables/{table}.csv", f"tables/{table}-new.csv"
    return {"training": training, "new_rows": new_rows, "target": TARGET}


def new_rows(table):
    return pd.read_csv(files_of(table)["new_rows"]).drop(columns=TARGET)


def write_predictions(name, frame):
    file = f"predictions/{name}.csv"
    # float32 would be written with too few digits.
    frame.astype(dict.fromkeys(frame.columns[1:], float)).to_csv(file, index=False)
    return file


def answers(estimator, X):
    columns = [f"probability_{label}" for label in estimator.classes_]
    frame = pd.DataFrame(estimator.predict_proba(X), columns=columns)
    frame.insert(0, "prediction", estimator.predict(X))
    return frame


def covers(predictor):
    """Read from the fitted model, since a fit may leave out what it was asked for."""
    ensemble, rule = predictor.ensemble, predictor.rule
    models = [model for of_member in ensemble.models for model in of_member]
    features = {
        "threshold": rule.threshold is not None,
        "boosts": np.ptp(rule.boosts) > 0,
        "recall": predictor.recall is not None,
        "holds_rows": predictor.holds_rows,
        "fold_models": len(models) > len(ensemble.models),
        "unseen_classes": not all(model.seen.all() for model in models),
        "class_shares": any(type(model.model).__name__ == "_ClassShares" for model in models),
    }
    for name, encoder in predictor.schema.encoders.items():
        if predictor.schema.kinds[name] == "text":
            features["repeated_text" if encoder.vocabulary else "free_text"] = True
        if getattr(encoder, "strays", None):
            features["strays"] = True
        if getattr(encoder, "style", None) == "comma":
            features["decimal_comma"] = True
    return {
        "classes": predictor.classes.tolist(),
        "learners": sorted({member.learner for member in ensemble.recipe.members}),
        "views": sorted({member.view for member in ensemble.recipe.members}),
        "fusion": ensemble.recipe.fusion,
        "kinds": predictor.schema.kinds,
        "features": sorted(name for name, is_there in features.items() if is_there),
    }


def small(learner, view=None, **params):
    middle = Member.middle(learner, view)
    params = {name: SMALL.get(name, value) for name, value in middle.params.items()} | params
    return Member(learner=learner, view=middle.view, params=params)


def cheap(fusion="simple_average"):
    members = map(small, ["logistic_regression", "decision_tree", "gaussian_nb"])
    return Recipe(members=tuple(members), fusion=fusion)


def every_learner_and_view():
    members = [small(name) for name in LEARNERS]
    for name in sorted(LEARNERS, key=lambda name: name not in ("decision_tree", "gaussian_nb")):
        used = {member.view for member in members}
        members += [small(name, view) for view in LEARNERS[name].views if view not in used]
    # These settings predict by other code than their learners' first choices.
    members.append(small("knn", weights="distance"))
    members += [small("kernel_ridge", shape=s) for s in LEARNERS["kernel_ridge"].space["shape"][1:]]
    return Recipe(members=tuple(members), fusion="simple_average")


def fit(table, recipe, options=None, weight=None, **delivery):
    data = files_of(table)["training"]
    training = Examples.read(data, TARGET, weight)
    fitting = Fitting(data, training, Options(**options or {}), {}, recipe=recipe)
    return tracked_fit(fitting, Delivery(**{"remember": False, **delivery}))


def described(sample, table, location):
    winner = load_winner(location)
    predictions = predict(location, files_of(table)["new_rows"])
    return {
        "sample": sample,
        "run_id": winner.origin.run_id,
        **files_of(table),
        "predictions": write_predictions(sample, predictions),
        "digest": winner.origin.digest,
        "covers": covers(winner.predictor),
    }


def registered(table, result, options=None, weight=None):
    name, version = result.version.name, result.version.version
    uri = f"models:/{name}/{version}"
    return described(f"{name}-{version}", table, uri) | {
        **vars(result.version),
        "uri": uri,
        "model_id": result.model_uri.removeprefix("models:/"),
        "options": options or {},
        "weight": weight,
    }


def winner(name, table, recipe, options=None, weight=None, **delivery):
    result = fit(table, recipe, options, weight, register=name, **delivery)
    return registered(table, result, options, weight)


def write_winners():
    # First, while the repository holds only the seed, as it does for a new user.
    default = suggest(files_of("default")["training"], TARGET, register="default")
    yield registered("default", default)
    yield winner("learners-two", "mixed-two", every_learner_and_view())
    yield winner("learners-three", "mixed-three", every_learner_and_view())
    for place, fusion in enumerate(FUSIONS):
        yield winner(f"fusion-{fusion}", ("integers", "booleans")[place % 2], cheap(fusion))
    yield winner("churn", "mixed-two", cheap(), remember=True)
    yield winner("churn", "mixed-two", cheap("spread_weights"), {"cost_ratio": 4})
    yield winner("boosts", "integers", cheap(), {"metric": "balanced_accuracy"})
    yield winner("copies", "copies", cheap(), remember=True)
    yield winner("no-rows", "copies", cheap(), {"stored_rows": False})
    yield winner("commas", "commas", cheap())
    yield winner("roles", "visits", cheap(), {"group": "shop", "time": "joined"}, "weight")
    yield winner("class-shares", "constant", cheap())
    # Members keep their fold models when time is short. This does it on any machine.
    with patch("metacleo.training.refitting.refit_seconds", return_value=0.0):
        folds = winner("fold-models", "booleans", cheap())
        unseen = winner("unseen-class", "lone-class", cheap())
    yield from (folds, unseen)


def check_coverage(winners):
    found = [one["covers"] for one in winners]
    for is_binary in (True, False):
        alike = [one for one in found if (len(one["classes"]) == 2) == is_binary]
        assert {name for one in alike for name in one["learners"]} == set(LEARNERS)
        assert blocks_of(view for one in alike for view in one["views"]) == set(VIEWS)
    assert {one["fusion"] for one in found} == set(FUSIONS)
    assert {kind for one in found for kind in one["kinds"].values()} == set(KINDS)
    assert {type(one["classes"][0]) for one in found} == {str, int, bool}
    assert {name for one in found for name in one["features"]} == {
        *("threshold", "boosts", "recall", "holds_rows", "fold_models", "unseen_classes"),
        *("class_shares", "repeated_text", "free_text", "strays", "decimal_comma"),
    }
    recalling = [one for one in found if "recall" in one["features"]]
    assert {"text" in one["kinds"].values() for one in recalling} == {True, False}


def write_saved_fit():
    with (
        patch.object(SuggestionRun, "complete", side_effect=MetaCLEOError("The store is down.")),
        suppress(MetaCLEOError),
    ):
        fit("saved", cheap("spread_weights"), register="saved", remember=True)
    (folder,) = Path().glob("metacleo-*")
    folder.rename("saved-fit")
    return described("saved-fit", "saved", "saved-fit") | {
        "folder": "saved-fit",
        "register_as": "saved",
    }


def write_added_task():
    (addition,) = add_tables([files_of("added")["training"]], TARGET)
    assert addition.outcome == "added", addition
    repository = open_repository()
    (task,) = [task for task in repository.tasks() if task.name == "added"]
    for ensemble in repository.ensembles(task.task_id):
        run = repository.store.client.get_run(ensemble.run_id)
        if not ensemble.name.startswith("size-5-"):  # all twelve would take megabytes
            erase(repository.store, run)
            continue
        model_id = run.outputs.model_outputs[0].model_id
        estimator = mlflow.sklearn.load_model(f"models:/{model_id}")
        yield {
            "sample": ensemble.name,
            "task_id": task.task_id,
            "run_id": ensemble.run_id,
            "model_id": model_id,
            "uri": f"models:/{model_id}",
            **files_of("added"),
            "predictions": write_predictions(ensemble.name, answers(estimator, new_rows("added"))),
            "covers": covers(estimator.predictor_),
        }


def write_forgotten_task():
    fit("forgotten", cheap(), remember=True)
    task = forget_task("forgotten")
    return {"task_id": task.task_id, "name": task.name, **files_of("forgotten")}


def interrupt(stage, done, total):
    if stage == "Refining" and done == FINISHED_TRIALS:
        raise KeyboardInterrupt


def interrupted(job, table, first_arguments, command):
    options = {"refine_trials": TRIALS}
    with suppress(KeyboardInterrupt):
        job(*first_arguments, options, progress=interrupt)
    store = Store()
    experiment = store.client.get_experiment_by_name("metacleo").experiment_id
    run = store.runs(experiment, "tags.`metacleo.kind` = 'suggestion'")[-1]
    trials = store.runs(experiment, f"tags.`mlflow.parentRunId` = '{run.info.run_id}'")
    assert (run.info.status, len(trials)) == ("KILLED", FINISHED_TRIALS)
    return {
        "job": job.__name__,
        "run_id": run.info.run_id,
        "source_run_id": run.data.tags.get("metacleo.source_run_id"),
        "study": run.data.tags["metacleo.study"],
        **files_of(table),
        "options": options,
        "command": ["metacleo", job.__name__, *command],
        "trial_run_ids": [trial.info.run_id for trial in trials],
    }


def write_studies(winners):
    """On tables without text, whose digests are the same on every machine."""
    (run_id,) = [one["run_id"] for one in winners if one["name"] == "commas"]
    data = files_of("commas")["training"]
    yield interrupted(refine, "commas", [run_id, data], [run_id, data, "--trials", str(TRIALS)])
    data = files_of("studied")["training"]
    command = [data, "--target", TARGET, "--refine-trials", str(TRIALS)]
    yield interrupted(suggest, "studied", [data, TARGET], command)


def stored_tasks():
    repository = open_repository()
    repository.forget_cache()
    unimported = {task.task_id for task in repository.unimported()}
    for task in repository.tasks():
        if task.task_id not in unimported:
            is_own = task.name in TABLES
            yield {
                "task_id": task.task_id,
                "name": task.name,
                "origin": "remembered" if task.remembered_at else "added" if is_own else "seed",
                **(files_of(task.name) if is_own else {}),
                "ensembles": {e.name: e.run_id for e in repository.ensembles(task.task_id)},
            }


def write_estimator(table):
    X, new = pd.read_csv(files_of(table)["training"]), new_rows(table)
    y = X.pop(TARGET)
    if table == "array":
        X, y, new = X.to_numpy(float), y.to_numpy(), new.to_numpy(float)
    else:
        X = X.astype({"town": "category", "joined": "datetime64[s]"})
    estimator = MetaCLEOClassifier(time_budget=5).fit(X, y)
    file = f"estimators/{table}.pickle"
    Path(file).write_bytes(pickle.dumps(estimator))
    return {
        "sample": f"estimator-{table}",
        "file": file,
        "input": table,
        **files_of(table),
        "predictions": write_predictions(f"estimator-{table}", answers(estimator, new)),
        "covers": covers(estimator.predictor_),
    }


def write_samples():
    for folder in ("tables", "predictions", "estimators"):
        Path(folder).mkdir()
    for seed, name in enumerate(TABLES):
        write_table(name, seed)
    winners = list(write_winners())
    check_coverage(winners)
    index = {
        "commit": COMMIT,
        "requirements": requirements("cloudpickle"),
        "copied_new_rows": list(range(NEW_ROWS, NEW_ROWS + COPIES)),
        "winners": winners,
        "saved_fit": write_saved_fit(),
        "ensembles": list(write_added_task()),
        "forgotten_task": write_forgotten_task(),
        # After all other tasks: a study resumes only while its neighbours stay the same.
        "studies": list(write_studies(winners)),
        "tasks": list(stored_tasks()),
        "export": {"file": "export.json", "tasks": export_tasks("export.json")},
        "estimators": [write_estimator("frame"), write_estimator("array")],
    }
    assert {task["origin"] for task in index["tasks"]} == {"added", "remembered", "seed"}
    Path("index.json").write_text(json.dumps(index, indent=1))


def hide_location(folder):
    with closing(sqlite3.connect("mlflow.db", isolation_level=None)) as database:
        for table, column in LOCATIONS.items():
            update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
            database.execute(update, (folder, PLACEHOLDER))
        database.execute("VACUUM")  # free pages keep the old values
    for path in Path().rglob("MLmodel"):
        path.write_text(path.read_text().replace(folder, PLACEHOLDER))


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


def pack(folder):
    files = [path for path in Path().rglob("*") if path.is_file()]
    files = [path for path in files if path.suffix not in (".lock", ".pyc")]
    for path in files:
        content = path.read_bytes()
        for place in (folder, sys.prefix, f"{Path.home()}/"):
            assert place.encode() not in content, f"{path} names {place}"
    # Files of one name side by side, so that xz stores what they share once.
    with tarfile.open(ARCHIVE, "x:xz", preset=9) as archive:
        for path in sorted(files, key=lambda path: (path.name, path)):
            archive.add(path, filter=anonymous)


if __name__ == "__main__":
    if ARCHIVE.exists():
        sys.exit(f"{ARCHIVE.name} exists, and a sample is never written again.")
    with TemporaryDirectory() as scratch, TemporaryDirectory() as cache, chdir(scratch):
        os.environ["XDG_CACHE_HOME"] = cache
        os.environ["MLFLOW_TRACKING_URI"] = "sqlite:///mlflow.db"
        write_samples()
        hide_location(str(Path.cwd()))
        pack(str(Path.cwd()))
