import numpy as np
import optuna
import pytest
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from metacleo import MetaCLEOClassifier, seed_study
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member
from metacleo.refinement.journal import Journal
from tests.samples import customers, fitted


def rings(rows, seed):
    X = np.random.default_rng(seed).normal(size=(rows, 3))
    return X, (X**2).sum(axis=1) > 2.4


class Notes(Journal):
    def __init__(self):
        self.records = []

    def write(self, record):
        self.records.append(record)


def test_a_real_gain_replaces_the_winner_but_not_its_score():
    linear = Recipe(members=(Member.middle("lda"),), fusion="simple_average")
    _, model = fitted(*rings(400, 0), linear, notes := Notes(), refine_trials=8)
    new, truth = rings(2000, 1)
    complete = [record for record in notes.records if record.state == "complete"]
    values = [record.value for record in complete]
    assert len(set(values)) == len(values) > 4
    assert [record.best_value for record in complete] == list(np.minimum.accumulate(values))
    assert values != sorted(values, reverse=True)
    assert model.leaderboard_.candidate[0] == "refined"
    assert log_loss(truth, model.predict_proba(new)) < 0.3
    assert model.score_ < 0.7 < model.score(new, truth)


def test_refining_noise_does_not_raise_the_score():
    X, y = customers(200, share=0.5)
    y = np.random.default_rng(0).permutation(y)
    plain, refined = (MetaCLEOClassifier(refine_trials=n).fit(X, y) for n in (0, 10))
    assert refined.score_ == plain.score_


def test_a_study_ends_with_the_budget():
    model = MetaCLEOClassifier(refine_trials=10**6, time_budget=2).fit(*customers(200))
    assert {"deadline", "refinement"} <= {warning["kind"] for warning in model.warnings_}


def test_a_users_own_study_starts_from_the_suggested_settings():
    X, y = rings(200, 0)

    def objective(trial):
        rate = trial.suggest_float("learning_rate", 0.03, 0.4, log=True)
        return cross_val_score(LGBMClassifier(learning_rate=rate, verbosity=-1), X, y, cv=2).mean()

    study = optuna.create_study(direction="maximize")
    (settings,) = seed_study(study, MetaCLEOClassifier().fit(X, y), "lightgbm", count=1)
    study.optimize(objective, n_trials=1)
    assert study.best_params["learning_rate"] == pytest.approx(settings["learning_rate"])
