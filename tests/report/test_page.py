import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from metacleo.graph.operations import NUMPY
from metacleo.report.page import Retraining, render_report
from metacleo.report.ranking import ranking
from metacleo.report.rules import rules
from metacleo.report.sections import measure
from tests.checks.noise import noise_table
from tests.samples import customers, fitted

ODD = ["<script>alert(1)</script>", '"><img src=x> {{ 1 + 1 }}', r"$\frac$ [red] 顧客 שלום"]


class Page(HTMLParser):
    """The report of a real fit, as a browser would parse it."""

    def __init__(self, X, y, title="table.csv", shown=None, **options):
        super().__init__()
        fit, self.model = fitted(X, pd.Series(y, name=title), n_jobs=1, **options)
        self.diagnostics = fit.diagnostics
        self.html = render_report(
            self.model.winner_,
            self.diagnostics,
            measure(self.diagnostics, X, fit.winner.summary.leaderboard, n_jobs=1),
            title=title,
            **(shown or {}),
        )
        self.elements, self.texts = [], []
        self.feed(self.html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []

    def after(self, text):
        return self.texts[self.texts.index(text) + 1 :]


@pytest.fixture(scope="module")
def page():
    X, _ = noise_table(200)
    y = np.where(X.b + X.a / 2 > 0, ODD[1], ODD[2])
    X = X.rename(columns={"b": ODD[0]}).assign(**{ODD[1]: y})
    return Page(X, y, title=ODD[0], shown={"test_scores": {"accuracy": 0.8125, "log_loss": 0.25}})


def test_it_gives_the_verdict_the_scores_and_the_warnings(page):
    score = page.model.score_
    assert "The model is clearly better than guessing." in page.texts
    for value in (score, *score.interval, score.baseline, 0.8125):
        assert f"{value:.1%}" in page.text
    assert page.model.warnings_[0]["message"] in page.texts
    assert set(page.model.neighbors_.task) | set(page.model.leaderboard_.candidate) <= set(
        page.texts
    )
    assert {"ROC curve", "Calibration", "What makes this table hard"} <= set(page.texts)


def test_the_confusion_matrix_is_that_of_the_validation_rows(page):
    cells = page.after("Found")
    expected = confusion_matrix(page.diagnostics.outcome.y, page.diagnostics.outcome.predicted)
    assert [cells[1:3], cells[5:7]] == expected.astype(str).tolist()


def test_the_column_that_matters_most_comes_first(page):
    assert page.after("What drives it")[1:4] == [ODD[0], "100", "a"]


def test_users_text_stays_text_and_nothing_is_fetched(page):
    assert set(ODD) <= set(page.texts)
    tags = [tag for tag, _ in page.elements]
    assert tags.count("svg") >= 4
    assert not {"script", "img", "link", "iframe", "a"} & set(tags)
    assert not re.search(r"https?:|url\((?!#)|href=\"(?!#)", page.html)


def test_a_rare_class_gets_precision_and_recall_and_noise_is_called_noise():
    page = Page(*noise_table(300, (0.93, 0.07)), metric="f1", learners=["logistic_regression"])
    assert "Precision and recall" in page.texts
    assert "The model is not clearly better than guessing." in page.texts


def test_a_retrain_and_a_suspect_column_come_before_the_score():
    X, y = noise_table(150)
    retraining = Retraining(0.9, 0.8, "On 50 rows.", "it did worse than the old model")
    shown = {"retraining": retraining}
    text = Page(X.assign(a=X.a / 20 + y), y, shown=shown, learners=["logistic_regression"]).text
    order = ["Keep the old model", "90.0%", "may be giving the answer away", "Expected", "Method"]
    assert sorted(order, key=text.index) == order


def test_a_leak_is_named_as_the_cause_of_a_column_that_is_left_out():
    X, y = noise_table(60)
    assert "copy (leak)" in Page(X.assign(copy=y), y, learners=["decision_tree"]).texts


def test_a_table_of_four_rows_has_a_report():
    page = Page(noise_table(4)[0], ["a", "a", "a", "b"], metric="log_loss")
    assert "not clearly better" in page.text
    assert not re.search(r"\bnan\b", page.html)


def test_it_says_in_counts_how_many_flags_are_right(page):
    outcome, positive = page.diagnostics.outcome, page.model.winner_.summary.positive
    right = np.mean(outcome.y[outcome.predicted == positive] == positive)
    assert re.search(f"Of 100 rows that it flags as .*?, {100 * right:.0f} are", page.text)


def test_candidates_are_ranked_by_the_figure_that_is_shown(page):
    board = page.model.leaderboard_.assign(brier=lambda b: 0.3 - b.index / 100)
    ranked = ranking(board.to_dict("records"), page.diagnostics.scorer, by_score=False)
    assert [row["figure"] for row in ranked.rows] == sorted(board.brier)
    assert ranked.rows[-1]["winner"]


def test_a_linear_model_of_an_amount_shows_its_coefficients_and_its_errors():
    X, _ = customers(400)
    y = 1000 + 30 * X.age - 200 * (X.plan == "pro") + np.random.default_rng(1).normal(0, 150, 400)
    X = X[["age", "plan"]].assign(day=pd.date_range("2024-01-01", periods=400))
    page = Page(X, y, learners=["ridge"], time="day")
    assert "day from about 2024-01-03 to 2025-02-01" in page.text
    terms = page.after("Coefficient")
    terms = {term: float(value) for term, value in zip(terms[:14:2], terms[1:14:2], strict=True)}
    assert terms["A typical row"] == pytest.approx(1000 + 30 * X.age.median(), rel=0.02)
    assert next(v for k, v in terms.items() if k.startswith("age,")) == pytest.approx(30, rel=0.1)
    assert next(v for k, v in terms.items() if "is “pro”" in k) == pytest.approx(-200, abs=50)
    assert {"Predicted against actual", "Residuals"} <= set(page.texts)
    assert re.search(r"Half of the predictions are off by at most (9\d|1[01]\d)\b", page.text)


def test_a_tree_shows_rules_that_give_its_predictions():
    X = customers(600)[0][["age", "plan"]]
    noise = np.random.default_rng(0).random(len(X)) < 0.1
    y = np.where(((X.age > 50) & (X.plan != "pro")) ^ noise, "leaves", "stays")
    page = Page(X, y, learners=["decision_tree"])
    diagnostics = page.diagnostics
    predict = lambda table: diagnostics.ensemble.forward(NUMPY, table)[:, 0]  # noqa: E731
    expected = np.full(len(X), np.nan)
    for rule in rules(diagnostics.task, X, diagnostics.ensemble, predict):
        meets = np.ones(len(X), bool)
        for condition in rule.conditions:
            assert condition in page.texts
            if condition.startswith("plan is "):
                meets &= X.plan.fillna("(blank)").isin(re.findall("“(.*?)”", condition))
            for side, bound in re.findall(r"(over|at most) ([\d.]+)", condition):
                meets &= (X.age > float(bound)) == (side == "over")
        assert np.isnan(expected[meets]).all()
        expected[meets] = rule.prediction
    # A row that lies on a threshold may fall on either side of its rounded value.
    assert np.isclose(expected, page.model.predict_proba(X)[:, 0], atol=1e-5).mean() > 0.99
