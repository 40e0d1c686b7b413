import numpy as np
import pandas as pd
import pytest

from metacleo.checks.task import prepare_task
from tests.samples import houses

X, PRICE = houses(600)
rng = np.random.default_rng(0)
X = X.assign(quantity=rng.integers(1, 9, 600), fee=rng.lognormal(11, 0.6, 600).round())
DISCOUNT = rng.choice([1, 0.95, 0.9], 600)
LEAKS = {
    "total": PRICE * X.quantity,
    "paid": (1.2 * PRICE * X.quantity).round(-1),
    "line total": PRICE * X.quantity * DISCOUNT,
    "with fee": PRICE + X.fee,
    "price per m2": (PRICE / X.area).round(),
    "price/m2": (PRICE / X.area).round(2),
    "in euros": (0.93 * PRICE).round(2),
    "logged": np.log(PRICE),
    "band": pd.qcut(PRICE, 4, ["low", "fair", "high", "top"]).astype(str),
}


def checked(X, y):
    return prepare_task(X, y, task="regression")


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_worked_out_from_the_label_is_left_out(name):
    task = checked(X.assign(**{name: LEAKS[name]}), PRICE)
    assert task.schema.columns == list(X)
    assert [told["column"] for told in task.notices if told["kind"] == "leak"] == [name]


def test_a_trusted_or_merely_strong_column_stays():
    table = X.assign(total=LEAKS["total"], estimate=PRICE * rng.lognormal(0, 0.1, 600))
    task = prepare_task(table, PRICE, task="regression", trust=["total"])
    assert (task.schema.columns, task.suspects) == (list(table), [])


@pytest.mark.parametrize("label", [X.area * X.quantity, X.fee / X.area])
def test_the_terms_of_a_label_that_is_a_formula_are_only_suspects(label):
    task = checked(X, label)
    assert task.schema.columns == list(X)
    assert task.suspects


def test_a_date_that_only_claims_have_is_left_out():
    claim = PRICE * (rng.random(600) < 0.2)
    settled = pd.Series(pd.date_range("2024-01-01", periods=600)).sample(frac=1, random_state=0)
    table = X.assign(settled=settled.to_numpy()).assign(settled=lambda t: t.settled[claim > 0])
    assert checked(table, claim).schema.columns == list(X)


def test_a_patients_visits_stay_together():
    patients = np.arange(600) // 6
    y = rng.normal(0, 5, 100)[patients] + rng.normal(size=600)
    assert checked(X.assign(patient_id=patients), y).group_column == "patient_id"


def test_copies_are_merged_and_drift_decides_the_splits():
    assert len(checked(pd.concat([X] * 2), pd.concat([PRICE] * 2))) == 600
    dated = X.assign(sold=pd.date_range("2020-01-01", periods=600))
    assert checked(dated, PRICE * np.linspace(1, 3, 600)).time_columns == ("sold",)
    assert checked(dated, PRICE).time_columns == ()


def test_a_label_with_some_zeros_too_many_is_named():
    def kinds(y):
        return [told["kind"] for told in checked(X, y).notices]

    assert "huge_labels" in kinds(PRICE.mask(PRICE.index == 3, 1e9))
    assert "huge_labels" not in kinds(PRICE)
