import numpy as np

from metacleo.checks.task import prepare_task
from metacleo.report.assumptions import period
from metacleo.report.plots import calibration, ranking_curve
from metacleo.report.summaries import confusion, importance_bars
from metacleo.targets.metrics import Outcome
from tests.checks.test_time import DAYS, turning


def test_of_500_classes_those_with_the_most_mistakes_are_shown():
    y = np.repeat(np.arange(500), 4)
    predicted = np.where(y == 77, 300, y)
    outcome = Outcome(y, np.ones(2000), np.eye(500)[predicted], predicted)
    shown = confusion(outcome, [f"c{code}" for code in range(500)])
    assert (shown.names[-2:], shown.hidden) == (["c77", "c300"], 488)
    assert shown.counts[-2][-3:] == [0, 4, 0]
    assert shown.right_when_said[-2:] == [None, 0.5]
    assert len(ranking_curve(outcome, None, []).svg + calibration(outcome, None)) < 100_000


def test_tiny_weights_still_give_readable_counts():
    y = np.array([0, 0, 1, 1])
    outcome = Outcome(y, np.array([1, 2, 2, 3]) / 1024, np.eye(2)[y], y)
    assert confusion(outcome, ["a", "b"]).counts == [[1.5, 0], [0, 2.5]]


def test_columns_that_do_not_help_get_no_bar():
    assert importance_bars({"a": 0.1, "b": -0.01, "c": 0.2}) == [("c", 1), ("a", 0.5)]
    assert importance_bars({"a": 0.0, "b": -0.01}) == []


def test_the_period_is_that_of_a_date_that_was_found():
    task = prepare_task(*turning(0.7, day=DAYS)[:2])
    assert period(task) == ("day", "2021-01-03", "2024-04-12")
