"""The public tables that benchmarks run on."""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
CACHE = ROOT / ".cache"


def task_index() -> pd.DataFrame:
    return pd.read_csv(DATA / "index.csv", index_col="name")


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_parquet(DATA / f"{name}.parquet")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def train_and_test(name: str, seed: int = 0) -> list:
    """X_train, X_test, y_train and y_test, with a stratified third to test."""
    X, y = load(name)
    return train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)
