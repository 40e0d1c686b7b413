"""The public tables and reference values that lie beside the checkout, if they do."""

from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def shared_task(name):
    frame = pd.read_parquet(SHARED / "data" / f"{name}.parquet")
    return frame.iloc[:, :-1], frame.iloc[:, -1]
