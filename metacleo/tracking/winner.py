"""The winner of a suggestion as a pyfunc model that carries its own prediction code."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import mlflow
from mlflow.artifacts import download_artifacts
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from metacleo.ensembles.predictor import Predictor
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError
from metacleo.runtime.training_fingerprint import TrainingFingerprint
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.models import requirements
from metacleo.tracking.origin import Origin
from metacleo.tracking.served import FORMAT_VERSION, save_served
from metacleo.tracking.store import require_store

_PACKAGE = Path(__file__).parents[1]
_NOT_FOR_PREDICTING = ("cli", "jobs", "report", "refinement", "metalearning", "repository")
_LOADER = "metacleo_loader"
_FORMAT_KEY = "metacleo_format_version"


@dataclass(frozen=True)
class Winner:
    predictor: Predictor
    origin: Origin
    imprint: TrainingFingerprint

    @property
    def recipe(self) -> Recipe:
        return self.predictor.ensemble.recipe


def save_winner(winner: Winner, *, path: str, mlflow_model: Model | None = None) -> None:
    predictor = winner.predictor
    with TemporaryDirectory(dir=Path(path).parent) as name:  # other disks may be full
        folder = Path(name)
        loader = shutil.copy(Path(__file__).with_name("loader.py"), folder / f"{_LOADER}.py")
        _pack_code(folder / "carried.zip")
        save_served(predictor, folder / "predictor.bin")
        example = predictor.schema.example()
        mlflow.pyfunc.save_model(
            path,
            loader_module=_LOADER,
            data_path=str(folder / "predictor.bin"),
            code_paths=[str(loader), str(folder / "carried.zip")],
            mlflow_model=mlflow_model,
            signature=_signature(predictor.schema.columns, list(predictor.predict_frame(example))),
            input_example=example,
            pip_requirements=requirements(),
            metadata={_FORMAT_KEY: FORMAT_VERSION},
        )
    winner.origin.save(winner.imprint, Path(path))


def _pack_code(path: Path) -> None:
    """As one file, since a server takes a request for each."""
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for module in sorted(_PACKAGE.rglob("*.py")):
            if module.relative_to(_PACKAGE).parts[0] not in _NOT_FOR_PREDICTING:
                archive.write(module, module.relative_to(_PACKAGE.parent))


def _signature(inputs: list[str], outputs: list[str]) -> ModelSignature:
    """MLflow's types reject values that our schema can read, so it is left to check them."""
    prediction, *probabilities = outputs
    return ModelSignature(
        Schema([ColSpec(AnyType(), name, required=False) for name in inputs]),
        Schema([ColSpec(AnyType(), prediction), *(ColSpec("double", p) for p in probabilities)]),
    )


@mlflow_calls()
def load_winner(model_uri: str) -> Winner:
    """The winner at a `models:/` or `runs:/` URI of MLflow's own store, or in a folder."""
    if model_uri.startswith(("models:", "runs:")):
        require_store()
    with TemporaryDirectory() as folder:
        is_path = ":/" not in model_uri or Path(model_uri).is_dir()
        local = model_uri if is_path else download_artifacts(model_uri, dst_path=folder)
        described = Path(local, "MLmodel").is_file()
        if not described or _FORMAT_KEY not in (Model.load(local).metadata or {}):
            raise MetaCLEOError(f"{model_uri!r} is not a model that `metacleo suggest` logged.")
        predictor = mlflow.pyfunc.load_model(local, suppress_warnings=True).get_raw_model()
        return Winner(predictor, *Origin.load(Path(local)))
