"""Copied into every winner as its pyfunc loader, under a name that ends in its runtime's digest.

The runtime lies beside it as a package of that name, so it needs no installed metacleo, hides none,
and shares a process with the runtimes of other releases.
"""

import sys
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec
from pathlib import Path
from threading import Lock
from typing import Any
from zipimport import zipimporter

_importing = Lock()


def _load_pyfunc(path: str) -> Any:
    package = __name__.replace("loader", "runtime")
    with _importing:
        if f"{package}.tracking.pyfunc" not in sys.modules:
            archive = Path(path, "code", f"{package}.zip")
            checksum = archive.with_suffix(".sha256").read_bytes()
            if sha256(archive.read_bytes()).hexdigest().encode() != checksum:
                raise ValueError(f"The model is damaged: {archive.name} is not as it was saved.")
            spec = zipimporter(str(archive)).find_spec(package)
            assert spec
            sys.modules[package] = module_from_spec(spec)  # its `__init__` is empty
        served = import_module(f"{package}.tracking.pyfunc")
    return served.load(Path(path))
