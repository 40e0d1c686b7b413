import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metacleo.checks.task import prepare_task
from tests.checks.noise import columns_named, noise_table


def visits(entities=80, rows=400, noise=0.02):
    """Rows of entities that each have a label of their own."""
    rng = np.random.default_rng(1)
    who = rng.integers(entities, size=rows)
    y = rng.integers(2, size=entities)[who] ^ (rng.random(rows) < noise)
    return noise_table(rows)[0], y, who


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("name", ["patient_id", "subject", "extra"])
@pytest.mark.parametrize("spell", [lambda code: 1000 + code, "P-{}".format])
def test_repeated_entities_are_grouped_unasked(name, spell, noise):
    X, y, who = visits(noise=noise)
    task = prepare_task(X.assign(**{name: list(map(spell, who))}), y)
    assert columns_named(task, "group") == [task.group_column] == [name]
    assert not columns_named(task, "leak")
    assert task.schema.columns == list(X)
    owners = pd.Series(who, X.a)[task.table.numbers[:, 0]]
    np.testing.assert_array_equal(task.groups, pd.factorize(owners)[0])


def test_the_id_is_preferred_to_what_it_determines():
    X, y, who = visits()
    task = prepare_task(X.assign(income=who * 7919 % 50_000, customer_id=who), y)
    assert task.group_column == "customer_id"
    assert "income" in task.table.sources


def test_small_entities_are_found_in_a_large_table():
    X, y, who = visits(40_000, 100_000)
    assert prepare_task(X.assign(extra=who), y).group_column == "extra"


def test_dropping_an_id_still_groups_by_it_and_trusting_it_does_not():
    X, y, who = visits()
    X["user_id"] = who
    assert prepare_task(X, y, drop=["user_id"]).group_column == "user_id"
    trusted = prepare_task(X, y, trust=["user_id"])
    assert trusted.groups is None
    assert "user_id" in trusted.table.sources


def test_ordinary_predictive_columns_are_not_entities():
    X, y, who = visits(12)
    assert prepare_task(X.assign(region_id=who), y).groups is None
    X, y, who = visits(26, 2000)
    assert prepare_task(X.assign(town=[chr(97 + code) * 3 for code in who]), y).groups is None
    X, y, age = visits()
    assert prepare_task(X.assign(age=age), (age > 30) & (age < 60)).groups is None


@given(st.integers(0, 1000), st.integers(10, 200), st.sampled_from([0.1, 0.5]))
def test_an_id_that_says_nothing_of_the_label_is_not_grouped_by(seed, rows, share):
    X, y = noise_table(rows, (1 - share, share), seed)
    y[:2] = 0, 1
    assert prepare_task(X.assign(patient_id=np.arange(rows) // 2), y).group_column is None
