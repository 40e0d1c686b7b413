"""A model as named files, with a format version and a checksum for each."""

import json
from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from metacleo.errors import MetaCLEOError

FORMAT_VERSION = 2
FORMAT_KEY = "metacleo_format_version"  # in the metadata of MLflow's MLmodel file
DATA_FOLDER = "data"
_MANIFEST = "manifest.json"

Files = Mapping[str, bytes]


def with_manifest(files: Files) -> dict[str, bytes]:
    checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
    return {**files, _MANIFEST: to_json({"format_version": FORMAT_VERSION, "sha256": checksums})}


def verified(files: Files) -> Files:
    """The files that the manifest lists, once all are known to be whole."""
    try:
        manifest = json.loads(files[_MANIFEST])
        check_version(manifest["format_version"])
        checksums = dict(manifest["sha256"])
    except MetaCLEOError:
        raise
    except KeyError, TypeError, ValueError:
        raise damaged(_MANIFEST) from None
    for name, checksum in checksums.items():
        if name not in files or sha256(files[name]).hexdigest() != checksum:
            raise damaged(name)
    return {name: files[name] for name in checksums}


def folder_version(folder: Path) -> int:
    """The format of a model's folder."""
    try:
        version = yaml.safe_load((folder / "MLmodel").read_bytes())["metadata"][FORMAT_KEY]
        check_version(version)
    except OSError, yaml.YAMLError, KeyError, TypeError:
        raise MetaCLEOError(
            "This is not a model that metacleo saved, or its MLmodel file is damaged."
        ) from None
    return version


def read_files(folder: Path) -> Files:
    folder_version(folder)
    try:
        paths = filter(Path.is_file, (folder / DATA_FOLDER).iterdir())
        return verified({path.name: path.read_bytes() for path in paths})
    except OSError as error:
        raise MetaCLEOError(f"The model's files cannot be read: {error}.") from None


def write_files(files: Files, folder: Path) -> None:
    (folder / DATA_FOLDER).mkdir(exist_ok=True)
    for name, content in with_manifest(files).items():
        (folder / DATA_FOLDER / name).write_bytes(content)


def replace_files(files: Files, folder: Path) -> None:
    """Of a model that `write_files` wrote."""
    manifest = json.loads((folder / DATA_FOLDER / _MANIFEST).read_bytes())
    manifest["sha256"] |= {name: sha256(content).hexdigest() for name, content in files.items()}
    for name, content in {**files, _MANIFEST: to_json(manifest)}.items():
        (folder / DATA_FOLDER / name).write_bytes(content)


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise newer(f"It is in format {version}, and this one reads up to {FORMAT_VERSION}")


def newer(sign: str) -> MetaCLEOError:
    return MetaCLEOError(f"The model is from a newer metacleo. {sign}. Update metacleo to load it.")


def damaged(name: str) -> MetaCLEOError:
    return MetaCLEOError(
        f"The model is damaged: {name} is missing, or is not as it was saved. Get another copy."
    )


def to_json(content: Any) -> bytes:
    """In ASCII, so that no system's encoding matters."""
    return json.dumps(content, default=str).encode()


def to_npz(**arrays: Any) -> bytes:
    np.savez(stream := BytesIO(), allow_pickle=False, **arrays)
    return stream.getvalue()


def from_npz(content: bytes) -> dict[str, Any]:
    return dict(np.load(BytesIO(content), allow_pickle=False))
