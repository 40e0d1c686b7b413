import time

import numpy as np

from metacleo import MetaCLEORegressor
from metacleo.jobs.reproduce import reproduce
from metacleo.learners import rounds
from metacleo.repository.seed import SeedRepository
from tests.cli.commands import answer, run
from tests.samples import customers, fitted, recipe_of


def test_a_plan_is_replayed_without_its_repository_or_seed(tmp_path):
    X, _ = customers(80)
    table = X.assign(price=np.exp(X.age / 20 + np.random.default_rng(0).normal(0, 0.2, 80)))
    few = SeedRepository([task.family for task in SeedRepository().tasks("regression")[::2]])
    model = MetaCLEORegressor(repository=few, random_state=None, time_budget=5, n_jobs=1)
    model.fit(X, table.price).save(folder := tmp_path / "model")
    table.iloc[::-1, ::-1].to_parquet(data := tmp_path / "table.parquet")
    assert answer("reproduce", folder, data)["largest_difference"] == 0

    table.assign(price=np.roll(table.price, 1)).to_parquet(data)
    result = run("reproduce", folder, data)
    assert result.exit_code == 3
    assert "not the table" in result.stdout and "rows differ" in result.stdout


def test_a_fit_that_the_deadline_cut_is_cut_there_again(tmp_path, monkeypatch):
    X, y = customers(80)
    with monkeypatch.context() as patch:
        clock = iter(range(10**9))  # at every ninth look, time is up
        patch.setattr(rounds, "monotonic", lambda: time.monotonic() + 99 * (next(clock) % 9 == 8))
        _, model = fitted(X, y.rename("y"), recipe_of("lightgbm", "catboost"), n_jobs=1)
    assert all(all(step["cuts"]) for step in model.winner_.summary.plan["steps"])
    model.save(tmp_path / "model")
    assert reproduce(str(tmp_path / "model"), X.assign(y=y)).same
