import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from metacleo.assessment.gains import gains
from metacleo.assessment.grouping import groups_of
from metacleo.assessment.segments import segments, weak_spots
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.metrics import Outcome, Scorer
from metacleo.training.splitting import Splitter

SCORER = Scorer("accuracy", 1, np.ones(2, bool))


def outcome_of(y, scores):
    scores = np.asarray(scores, float)
    return Outcome(np.asarray(y), np.ones(len(y)), np.c_[1 - scores, scores], (scores > 0.5) * 1)


def test_gains_count_the_top_rows_and_share_out_ties():
    y = np.r_[1, 0, 1, 1, [1, 0] * 8, np.zeros(80, int)]
    table = gains(outcome_of(y, np.r_[0.9, 0.8, 0.7, 0.6, [0.5] * 16, [0.1] * 80]), SCORER)
    counted = [(gain.rows, gain.caught, gain.false_alarms) for gain in table]
    assert counted == [(1, 1, 0), (2, 1, 1), (5, 4, 1), (10, 6, 4), (20, 11, 9)]
    assert (table[-1].share_caught, table[-1].lift) == (1, 5)


def test_gains_of_amounts_are_their_share_of_the_total():
    y = np.arange(1.0, 101)
    top = gains(Outcome(y, np.ones(100), y[:, None], y), AmountScorer("rmse"))[0]
    assert (top.caught, top.false_alarms, top.share_caught) == (490, None, 490 / 5050)


def test_a_segment_has_its_own_figures_and_a_weak_one_is_found():
    rng = np.random.default_rng(0)
    scores, region = rng.beta(0.3, 0.3, 600), np.repeat(["north", "south"], [400, 200])
    y = (rng.random(600) < np.where(region == "north", scores, 0.5)) * 1
    columns, outcome = (
        pd.DataFrame({"region": region, "idle": rng.random(600)}),
        outcome_of(y, scores),
    )
    _, south = segments(columns, outcome, SCORER, Splitter(y, None, None, 0))["region"]
    assert south.score == np.mean(y[400:] == (scores[400:] > 0.5))
    assert south.stated == pytest.approx(scores[400:].mean())
    for found, hits in ((south.observed, y[400:]), (south.flagged, scores[400:] > 0.5)):
        expected = binomtest(hits.sum(), 200).proportion_ci(method="wilson")
        assert found == pytest.approx((hits.mean(), *expected), abs=1e-4)
    assert [(s.column, s.group) for s in weak_spots(columns, outcome, SCORER)] == [
        ("region", "south")
    ]


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        (
            ["a"] * 5 + ["b"] * 6 + [None] * 5 + list("cdefg"),
            {"b": 6, "a": 5, "(blank)": 5, "(all others)": 5},
        ),
        ([10] * 9 + [2] * 5 + [7], {"2": 5, "10": 9}),
        (pd.date_range("2024-01-01", periods=60, tz="Asia/Tokyo"), {"2024-01": 31, "2024-02": 29}),
        ([0] * 80 + [*range(1, 16)], {"up to 0": 80, "over 0": 15}),
    ],
)
def test_rows_are_grouped_and_a_rare_value_is_not_named(values, sizes):
    groups = groups_of(pd.Series(values))
    assert [(name, len(rows)) for name, rows in groups.items()] == list(sizes.items())
