"""The public tables that benchmarks run on, and the plainest peer."""

from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
CACHE = ROOT / ".cache"


def task_index() -> pd.DataFrame:
    return pd.read_csv(DATA / "index.csv", index_col="name")


def sample_of_families(condition: str, count: int) -> pd.Index:
    """Tasks outside the race, each of another family."""
    index = task_index().query(f"not race and {condition}").sample(frac=1, random_state=1)
    return index.drop_duplicates("family").index[:count]


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_parquet(DATA / f"{name}.parquet")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def train_and_test(name: str, seed: int = 0) -> list:
    """X_train, X_test, y_train and y_test, with a stratified third to test."""
    X, y = load(name)
    return train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)


def stock_forest() -> Pipeline:
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    texts = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((codes, texts), remainder="passthrough")
    return make_pipeline(encoder, RandomForestClassifier(random_state=0, n_jobs=-1))
