"""The study as a user of Optuna meets it."""

from concurrent.futures import ThreadPoolExecutor

import optuna
import pytest
from optuna.visualization.matplotlib import plot_optimization_history
from sklearn.datasets import make_friedman1

from metacleo import MetaCLEOClassifier, MetaCLEOError, MetaCLEORegressor, load_study, seed_study
from tests.samples import customers

QUICK = {"time_budget": 59, "top_h": 1, "n_jobs": 1}


class Kernels(optuna.samplers.RandomSampler):
    def sample_independent(self, study, trial, name, distribution):
        if name == "learner":
            return "kernel_ridge"
        return super().sample_independent(study, trial, name, distribution)


def test_two_fits_share_a_study_in_a_new_database(tmp_path):
    storage = f"sqlite:///{tmp_path / 'study.db'}"
    model = MetaCLEOClassifier(**QUICK, refine_trials=2, storage=storage)
    with ThreadPoolExecutor(2) as threads:
        twin = MetaCLEOClassifier(**model.get_params())
        list(threads.map(lambda one: one.fit(*customers(60)), [model, twin]))
    study = optuna.load_study(study_name=None, storage=storage)
    finished = [trial for trial in study.trials if trial.state.is_finished()]
    assert len(finished) == len({str(trial.params) for trial in finished}) == 4
    assert model.study_.trials == study.trials
    assert "study.db" not in str(model.winner_.summary)


def test_a_study_of_amounts_is_in_the_users_metric_and_is_saved(tmp_path):
    X, y = make_friedman1(60, 5, random_state=0)
    model = MetaCLEORegressor(**QUICK, metric="r2", refine_trials=3, sampler=Kernels(0)).fit(X, y)
    model.save(tmp_path / "model")
    study = load_study(tmp_path / "model", storage=tmp_path / "study.log")
    assert study.direction.name == "MAXIMIZE" and 0 < study.best_value < 1
    assert study.trials[-1].params["learner"] == "kernel_ridge"
    assert [(t.params, t.value) for t in study.trials] == [
        (t.params, t.user_attrs["score"]) for t in model.study_.trials
    ]
    assert plot_optimization_history(study).collections
    from_folder = seed_study(optuna.create_study(), tmp_path / "model", "lightgbm")
    assert from_folder == seed_study(optuna.create_study(), model, "lightgbm") != []


@pytest.mark.parametrize(
    "option",
    [{"sampler": "best"}, {"storage": "nothing://ann:SECRET@127.0.0.1"}, {"storage": __file__}],
)
def test_a_wrong_storage_or_sampler_is_named(option):
    with pytest.raises(MetaCLEOError, match=next(iter(option))) as caught:
        MetaCLEOClassifier(refine_trials=1, **option).fit(*customers(60))
    assert "SECRET" not in str(caught.value)
