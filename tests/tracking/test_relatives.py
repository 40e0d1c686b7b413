"""Related tables that agree shorten the search, unless the new table disagrees."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from metacleo.estimators import estimator_of
from metacleo.fitting import fit_table
from metacleo.options import Options
from metacleo.repository.remembering import remembered_record
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
from metacleo.tracking.past_tasks.repository import open_repository

OPTIONS = Options(metric="roc_auc")


def region(seed, rows=400, by_product=False):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 5)), columns=["debt", "calls", "spend", "age", "rent"])
    risk = 4 * X.calls * X.spend if by_product else 2 * X.debt - X.calls
    about = {"name": f"region {seed}", "source": "", "credit": ""}
    y = pd.Series(risk + rng.logistic(size=rows) > 0, name="left")
    return Examples(X, y, None, {}, description=about)


def members_and_auc(repository, by_product=False):
    fit, new = (
        fit_table(region(8, 400, by_product), OPTIONS, repository),
        region(9, 5000, by_product),
    )
    answers = estimator_of(fit.winner).predict_proba(new.X)[:, 1]
    return len(fit.diagnostics.members.members), roc_auc_score(new.y, answers)


def test_three_tables_that_agree_shorten_the_search_and_another_pattern_outvotes_them(store):
    repository = open_repository()
    for seed in range(3):
        fit = fit_table(examples := region(seed), OPTIONS, SeedRepository())
        recipe, profile = fit.winner.ensemble.recipe, fit.diagnostics.profile
        board = fit.winner.summary.leaderboard[:1]
        repository.add(remembered_record(examples, fit.diagnostics, recipe, board, profile))
    (cold, cold_auc), (warm, warm_auc) = map(members_and_auc, (SeedRepository(), repository))
    assert warm <= 2 / 3 * cold
    assert warm_auc == pytest.approx(cold_auc, abs=0.005)

    members, auc = members_and_auc(repository, by_product=True)
    assert members > warm + 3
    assert auc > 0.8
