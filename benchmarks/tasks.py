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
AMOUNTS = "regression/"  # begins the name of a table with an amount to predict


def task_index() -> pd.DataFrame:
    return pd.read_csv(DATA / "index.csv", index_col="name")


def amounts_index() -> pd.DataFrame:
    """The tables with an amount to predict. 15 of other families than the ladder's are raced."""
    index = pd.read_csv(DATA / "regression" / "index.csv", index_col="name")
    index = index.set_axis(AMOUNTS + index.index)
    others = index[~index.family.isin(index.family[index.tabarena.notna()]) & ~index.synthetic]
    raced = others.sample(frac=1, random_state=0).drop_duplicates("family").index[:15]
    return index.assign(race=index.index.isin(raced))


def family_of(name: str) -> str:
    return (amounts_index() if name.startswith(AMOUNTS) else task_index()).family[name]


def sample_of_families(condition: str, count: int) -> pd.Index:
    """Tasks outside the race, each of another family."""
    index = task_index().query(f"not race and {condition}").sample(frac=1, random_state=1)
    return index.drop_duplicates("family").index[:count]


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_parquet(DATA / f"{name}.parquet")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def train_and_test(name: str, seed: int = 0) -> list:
    """X_train, X_test, y_train and y_test, with a third to test, stratified by class."""
    X, y = load(name)
    strata = None if name.startswith(AMOUNTS) else y
    return train_test_split(X, y, test_size=1 / 3, stratify=strata, random_state=seed)


def split(name: str, rows: int) -> list:
    """Likewise, with at most this many rows to train on, and up to 8,000 to test."""
    X, y = load(name)
    rows = min(rows, len(X) * 3 // 5)
    sizes = {"train_size": rows, "test_size": min(8000, len(X) - rows)}
    strata = None if name.startswith(AMOUNTS) else y
    return train_test_split(X, y, **sizes, stratify=strata, random_state=0)


def stock_forest() -> Pipeline:
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    texts = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((codes, texts), remainder="passthrough")
    return make_pipeline(encoder, RandomForestClassifier(random_state=0, n_jobs=-1))
