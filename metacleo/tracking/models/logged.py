"""Logging a model with a run, and the model of a repository's ensemble."""

import logging
import pickle
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import LoggedModel, LoggedModelOutput, Run
from mlflow.models import Model

from metacleo.tracking.calls import if_possible
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import Store, all_pages

RUN_MODEL = "model"  # `mlflow.sklearn.load_model` finds an ensemble's as `runs:/ID/model`
# What predicting imports. Never `metacleo`: on a package index that name is not ours.
# The full `mlflow` would bring scikit-learn.
_RUNTIME = (
    "joblib",
    "mlflow-skinny",
    "numpy",
    "onnxruntime",
    "pandas",
    "pyarrow",
    "pydantic",
    "pyyaml",
)
_TRAINING = (
    "catboost",
    "cloudpickle",
    "lightgbm",
    "onnx",
    "scikit-learn",
    "scipy",
    "threadpoolctl",
)
_version = cache(version)


def requirements(with_training_libraries: bool, with_text_model: bool = False) -> list[str]:
    names = _RUNTIME + _TRAINING * with_training_libraries + ("tokenizers",) * with_text_model
    return [f"{name}=={_version(name)}" for name in sorted(names)]


def log_model(store: Store, run: Run, save: Callable[..., None], about: RunData) -> str:
    """Logs what `save(path=, mlflow_model=)` writes as the run's model, and returns its id.

    These are the steps of MLflow's `log_model`, which only works on the global tracking URI.
    """
    client, run_id = store.client, run.info.run_id
    tags = store.authorship | about.tags
    model = client.create_logged_model(
        run.info.experiment_id, about.name, run_id, tags, about.params
    )
    try:
        with TemporaryDirectory() as folder:
            path = str(Path(folder, "model"))
            save(path=path, mlflow_model=description_of(model))
            client.log_model_artifacts(model.model_id, path)
        client.finalize_logged_model(model.model_id, "READY")
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    except BaseException:
        with if_possible():
            client.finalize_logged_model(model.model_id, "FAILED")
        raise
    return model.model_id


def log_unfitted(store: Store, run_id: str, estimator: Any) -> None:
    """As two files of the run. It cannot predict, so it needs no environment and no logged model.

    To open one `runs:` URI, MLflow would list all the logged models of the repository.
    """
    flavor = {"pickled_model": "model.pkl", "serialization_format": "pickle"}
    description = Model(RUN_MODEL, run_id)
    description.add_flavor("sklearn", sklearn_version=_version("scikit-learn"), **flavor)
    with TemporaryDirectory() as folder:
        description.save(str(Path(folder, "MLmodel")))
        Path(folder, flavor["pickled_model"]).write_bytes(pickle.dumps(estimator))
        store.client.log_artifacts(run_id, folder, RUN_MODEL)


def description_of(model: LoggedModel) -> Model:
    return Model(
        artifact_path=model.artifact_location,
        run_id=model.source_run_id,
        model_uuid=model.model_id,
        model_id=model.model_id,
    )


def logged_models(store: Store, experiment_id: str) -> list[LoggedModel]:
    return all_pages(partial(store.client.search_logged_models, [experiment_id]))


def recipe_model_saver(estimator: Any) -> Callable[..., None]:
    """Saves a recipe's estimator in the scikit-learn flavor, with no copy of our code."""
    from mlflow.sklearn import save_model

    # MLflow would urge skops at every model. That cannot hold every fitted learner, and is no
    # safer on a shared store, where a model says itself which types to trust.
    def is_news(record: logging.LogRecord) -> bool:
        return "skops" not in record.getMessage()

    def save(**where: Any) -> None:
        (logger := logging.getLogger("mlflow.sklearn")).addFilter(is_news)
        try:
            needs = requirements(with_training_libraries=True)
            save_model(
                estimator, serialization_format="cloudpickle", pip_requirements=needs, **where
            )
        finally:
            logger.removeFilter(is_news)

    return save
