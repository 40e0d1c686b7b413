"""A winner as an MLflow pyfunc model."""

import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import mlflow
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType
from pandas.api.types import infer_dtype

from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.runtime.model_files import FORMAT_KEY, FORMAT_VERSION, replace_files, write_files
from metacleo.runtime.predictor import Predictor
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.models.carried_code import carried_code
from metacleo.tracking.models.labels import LABEL, Label
from metacleo.tracking.models.logged import requirements
from metacleo.tracking.pages.markdown import DESCRIPTION, page
from metacleo.tracking.pages.winner_text import model_text
from metacleo.tracking.pyfunc import ALLOW_UNSEEN, REASONS
from metacleo.tracking.runs import FORMAT, HOLDS_ROWS, PICKLED, recipe_outline

PENDING_FILE = "logbook.json"  # beside a model that is not logged yet
_LABEL_TYPES = {
    "string": "string",
    "integer": "long",
    "floating": "double",
    "boolean": "boolean",
    "datetime64": "datetime",
}


def winner_tags(winner: Winner) -> dict[str, str]:
    summary = winner.summary
    return {
        "metacleo.score": f"{winner.score:.6g}",
        "metacleo.metric": winner.score.metric,
        "metacleo.digest": str(summary.digest),
        LABEL: Label.of(winner).model_dump_json(),
        FORMAT: str(FORMAT_VERSION),
        HOLDS_ROWS: str(summary.holds_rows).lower(),
    } | ({PICKLED: " ".join(summary.pickled_parts)} if summary.pickled_parts else {})


def save_winner(winner: Winner, *, path: str, mlflow_model: Model | None = None) -> None:
    predictor, pickled = winner.predictor, winner.summary.pickled_parts
    loader, code = carried_code()
    allow_unseen = winner.summary.setup.options.get(ALLOW_UNSEEN, False)
    metadata = mlflow_model.metadata if mlflow_model else None
    with TemporaryDirectory(dir=Path(path).parent) as folder:  # other disks may be full
        for name, content in code.items():
            Path(folder, name).write_bytes(content)
        mlflow.pyfunc.save_model(
            path,
            loader_module=loader,
            code_paths=[str(Path(folder, name)) for name in code],
            mlflow_model=mlflow_model,
            signature=_signature(predictor, allow_unseen),
            input_example=predictor.parser.example(),
            pip_requirements=requirements(bool(pickled), with_text_model=bool(predictor.encoder)),
            metadata={**(metadata or {}), FORMAT_KEY: FORMAT_VERSION}
            | ({"metacleo_pickled_parts": pickled} if pickled else {}),
        )
    write_files(winner.to_files(), Path(path))


def copy_winner(winner: Winner, saved: Path, *, path: str, mlflow_model: Model) -> None:
    """As `save_winner`, from a folder that it wrote. Only the summary may have changed since."""
    shutil.copytree(saved, path, ignore=shutil.ignore_patterns(PENDING_FILE))
    replace_files(winner.summary_file(), Path(path))
    description = Model.load(path)
    for name in ("artifact_path", "run_id", "model_uuid", "model_id"):
        setattr(description, name, getattr(mlflow_model, name))
    description.save(str(Path(path, "MLmodel")))


@mlflow_calls()
def save_new(winner: Winner, folder: str | os.PathLike[str]) -> None:
    """A failure leaves no part of a model behind."""
    path = Path(folder).expanduser().resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise MetaCLEOError(
            f"Cannot save the model in {str(folder)!r}: it exists and is not empty."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        save_winner(winner, path=str(path))
    except BaseException:
        shutil.rmtree(path, ignore_errors=True)
        raise


@mlflow_calls(in_users_store=True)
def log_winner(winner: Winner, name: str, **settings: Any) -> Any:
    """With MLflow's own tracking URI and active run."""
    flavor = SimpleNamespace(__name__="metacleo", save_model=partial(save_winner, winner))
    described = winner_tags(winner) | {DESCRIPTION: page(*model_text(winner, {}))}
    settings.setdefault("params", recipe_outline(winner.ensemble.recipe))
    tags = described | (settings.pop("tags", None) or {})
    return Model.log(None, flavor, name=name, tags=tags, **settings)


def _signature(predictor: Predictor, allow_unseen: bool) -> ModelSignature:
    """MLflow's types reject values that our parsers can read, so it is left to check the inputs."""
    prediction, *numbers = predictor.output_names
    label_type = _LABEL_TYPES.get(infer_dtype(predictor.classes), AnyType())
    label_type = "double" if predictor.conformal else label_type
    return ModelSignature(
        Schema([ColSpec(AnyType(), name, required=False) for name in predictor.parser.columns]),
        Schema([ColSpec(label_type, prediction), *(ColSpec("double", name) for name in numbers)]),
        ParamSchema(
            [ParamSpec(ALLOW_UNSEEN, "boolean", allow_unseen), ParamSpec(REASONS, "long", 0)]
        ),
    )
