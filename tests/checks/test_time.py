import numpy as np
import pandas as pd
import pytest

from metacleo.checks.task import prepare_task
from tests.checks.noise import columns_named

DAYS = pd.date_range("2021-01-01", periods=1200)
SPELLINGS = {
    "a date": {"day": DAYS},
    "a date as text": {"day": DAYS.strftime("%d %b %Y")},
    "a coded date": {"day": DAYS.strftime("%Y%m%d").astype(int)},
    "a Unix time": {"t": DAYS.as_unit("s").astype(int)},
    "a year and a month": {"year": DAYS.year, "month": DAYS.month_name()},
    "seconds since the start": {"Time": np.linspace(0.5, 400_000, 1200)},
    "an order of three lines": {"order_no": 31_000 + np.arange(1200) // 3},
    "a ticket": {"ticket": 70_000 + 3 * np.arange(1200)},
    "an id with a prefix": {"order_id": [f"A-{5000 + place}" for place in range(1200)]},
}


def turning(turns, **columns):
    """Rows in random order, whose rule turns with their place in time."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(1200, 2)), columns=["u", "v"]).assign(**columns)
    angle = np.linspace(0, 2 * np.pi * turns, 1200)
    y = X.u * np.cos(angle) + X.v * np.sin(angle) + rng.normal(0, 0.3, 1200) > 0
    order = rng.permutation(1200)
    return X.iloc[order], y.iloc[order], order


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_order_is_found_by_content(spelling):
    X, y, order = turning(0.7, **SPELLINGS[spelling])
    task = prepare_task(X, y)
    assert task.time_columns == tuple(SPELLINGS[spelling])
    assert np.corrcoef(order[task.positions], np.arange(1200))[0, 1] > 0.99
    assert "--time none" in task.notices[0]["message"] + task.notices[-1]["message"]


@pytest.mark.parametrize("time", [None, "none"])
def test_it_can_be_overruled(time):
    assert prepare_task(*turning(0.7, day=DAYS)[:2], time=time).times is None


def test_an_idle_date_and_a_birth_date_cost_no_validation_rows():
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(14 * np.arange(1200), "D")
    assert prepare_task(*turning(0, day=DAYS)[:2]).times is None
    assert prepare_task(*turning(0.7, d=born)[:2]).times is None
    assert prepare_task(*turning(0.7, dob=DAYS)[:2]).times is None
    assert prepare_task(*turning(0.7, d=born, day=DAYS)[:2]).time_columns == ("day",)


def test_a_serial_number_that_follows_the_filing_is_left_out_unless_trusted():
    X, y, _ = turning(0)
    X = X.assign(ticket=9000 + 2 * (y + 0.4 * X.v).rank().astype(int))
    task = prepare_task(X, y)
    assert (columns_named(task, "rising"), task.schema.columns) == (["ticket"], ["u", "v"])
    assert "ticket" in prepare_task(X, y, trust=["ticket"]).schema.columns


def test_a_coded_date_is_found_in_a_file_that_is_sorted_by_it():
    X, y, order = turning(0.7, billed=202_401 + np.arange(1200) // 240)
    by_date = np.argsort(order)
    assert prepare_task(X.iloc[by_date], y.iloc[by_date]).time_columns == ("billed",)


def test_a_date_has_the_same_times_whether_it_is_found_or_named():
    X, y, _ = turning(0.7, day=DAYS)
    days = (DAYS - pd.Timestamp("1970-01-01")).days
    np.testing.assert_array_equal(prepare_task(X, y).times, days)
    np.testing.assert_array_equal(prepare_task(X, y, time="day").times, days)
