import re
from html.parser import HTMLParser

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from metacleo.profiling.task_profile import task_profile
from metacleo.report.page import render_report
from tests.checks.noise import noise_table
from tests.samples import fitted

ODD = ["<script>alert(1)</script>", '"><img src=x> {{ 1 + 1 }}', r"$\frac$ [red] 顧客 שלום"]


class Page(HTMLParser):
    """The report of a real fit, as a browser would parse it."""

    def __init__(self, X, y, title="table.csv", test_scores=None, **options):
        super().__init__()
        fit, self.model = fitted(X, y, n_jobs=1, **options)
        self.diagnostics = fit.diagnostics
        profile = task_profile(self.diagnostics.task.table, self.diagnostics.task.y)
        self.html = render_report(
            self.model,
            self.diagnostics,
            title=title,
            importances=self.diagnostics.importances(),
            target=title,
            profile=profile,
            test_scores=test_scores,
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
    return Page(X, y, title=ODD[0], test_scores={"accuracy": 0.8125, "log_loss": 0.25})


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
    assert page.after("The columns that matter")[1:4] == [ODD[0], "100", "a"]


def test_users_text_stays_text_and_nothing_is_fetched(page):
    assert set(ODD) <= set(page.texts)
    tags = [tag for tag, _ in page.elements]
    assert tags.count("svg") == 3
    assert not {"script", "img", "link", "iframe", "a"} & set(tags)
    assert not re.search(r"https?:|url\((?!#)|href=\"(?!#)", page.html)


def test_a_rare_class_gets_precision_and_recall_and_noise_is_called_noise():
    page = Page(*noise_table(300, (0.93, 0.07)), metric="f1")
    assert "Precision and recall" in page.texts
    assert "The model is not clearly better than guessing." in page.texts


def test_a_suspect_column_casts_doubt_on_the_verdict():
    X, y = noise_table(150)
    assert "may be giving the answer away" in Page(X.assign(a=X.a / 20 + y), y).text


def test_a_table_of_four_rows_has_a_report():
    page = Page(noise_table(4)[0], ["a", "a", "a", "b"], metric="log_loss")
    assert "not clearly better" in page.text
    assert not re.search(r"\bnan\b", page.html)
