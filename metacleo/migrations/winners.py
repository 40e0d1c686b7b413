"""A winner's folder of format 1: a pickle, `origin.json` and `imprint.npz`."""

import json
import pickle
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from metacleo.ensembles.winners.summary import Setup
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.migrations.predictors import score_fields, winner_of_predictor
from metacleo.runtime.model_files import from_npz
from metacleo.runtime.pickled_parts import require_pickles_allowed
from metacleo.runtime.training_fingerprint import TrainingFingerprint

# Those that format 2 does not overwrite.
OWN_FILES = (
    "data/predictor.bin",
    "code/carried.zip",
    "code/metacleo_loader.py",
    "origin.json",
    "imprint.npz",
)
_HEADER = b"metacleo model 1\n"


def read_format_1(folder: Path) -> Winner:
    require_pickles_allowed("A model of format 1, until `metacleo upgrade` rewrites it,")
    try:
        return _read(folder)
    except Exception as error:  # a damaged pickle can raise anything
        raise MetaCLEOError(
            "The model is damaged, or needs the library versions in its requirements.txt: "
            f"{type(error).__name__}: {error}"
        ) from error


def load_served(pickle_file: Path) -> Any:
    """What the loader inside such a model calls where metacleo is installed."""
    from metacleo.tracking.pyfunc import Served

    return Served(read_format_1(pickle_file.parents[1]).predictor)


def _read(folder: Path) -> Winner:
    with (folder / OWN_FILES[0]).open("rb") as file:
        if file.readline(100) != _HEADER:
            raise ValueError("predictor.bin lacks its first line")
        # Only their arrays are read, so the estimators' version is of no concern.
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            winner = winner_of_predictor(pickle.load(file))
    origin = json.loads((folder / "origin.json").read_bytes())
    fingerprint = TrainingFingerprint.of_keys(**from_npz((folder / "imprint.npz").read_bytes()))
    return replace(winner, fingerprint=fingerprint).with_summary(
        setup=Setup(**origin["setup"]),
        run_id=origin["run_id"],
        digest=origin["digest"],
        score=score_fields(*(origin[key] for key in ("score", "metric", "interval", "baseline"))),
    )
