"""Accuracy on tables with free text, beside TF-IDF with a ridge classifier on the text alone.

python -m benchmarks.text [--text-model NAME] [TABLE ...]
"""

from time import process_time

import click
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from benchmarks.tasks import DATA
from metacleo import MetaCLEOClassifier

INDEX = DATA / "text" / "index.csv"


def train_and_test(about: pd.Series) -> list:
    """An amount becomes two classes at its median."""
    X = pd.read_parquet(INDEX.with_name(f"{about.name}.parquet"))
    y = X.pop(about.target)
    y = y > y.median() if about.kind == "regression" else y
    return train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)


def baseline() -> Pipeline:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    return make_pipeline(make_union(words, runs), RidgeClassifier())


def measure(about: pd.Series, text_model: str | None) -> dict[str, float]:
    X, new, y, truth = train_and_test(about)
    columns = about.text_columns.split(";")
    texts, new_texts = (rows[columns].fillna("").agg(" ".join, axis=1) for rows in (X, new))
    start = process_time()
    # The test rows are drawn at random, so the folds are too.
    model = MetaCLEOClassifier(metric="accuracy", time=None, text_model=text_model, n_jobs=1)
    model.fit(X, y)
    seconds = process_time() - start
    ours = 100 * (model.predict(new) == truth).mean()
    theirs = 100 * baseline().fit(texts, y).score(new_texts, truth)
    return {"metacleo": ours, "baseline": theirs, "lead": ours - theirs, "seconds": seconds}


@click.command()
@click.argument("tables", nargs=-1)
@click.option("--text-model")
def main(tables: tuple[str, ...], text_model: str | None) -> None:
    index, results = pd.read_csv(INDEX, index_col="name"), {}
    for name in tables or index.index:
        results[name] = measure(index.loc[name], text_model)
        print(name, *(f"{key} {value:.1f}" for key, value in results[name].items()), flush=True)
    leads = pd.DataFrame(results).loc["lead"]
    print(f"Mean lead {leads.mean():.1f} points (target: above 0)")
    print(f"Least lead {leads.min():.1f} points (target: at least -1)")


if __name__ == "__main__":
    main()
