"""Copied into every winner as its pyfunc loader; it must import nothing of ours at the top.

The model's copy of our code goes last on the path. It lacks the seed repository, so it must not
hide an installed metacleo from a program that loads a model and then fits one.
"""

import sys
from pathlib import Path
from typing import Any


def _load_pyfunc(path: str) -> Any:
    carried = str(Path(__file__).parent / "carried.zip")
    if carried not in sys.path:
        sys.path.append(carried)
    from metacleo.tracking.served import load_served

    return load_served(Path(path))
