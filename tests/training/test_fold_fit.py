import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil

from metacleo.checks.task import prepare_task
from metacleo.learners.member import Member
from metacleo.training.fold_fit import fit_fold
from metacleo.training.folds import Fold, FoldViews
from metacleo.training.splitting import Splitter
from tests.samples import customers


def first_fold(X, y):
    task = prepare_task(X, y)
    splitter = Splitter.of(task, 0)
    return task, Fold.of(splitter, splitter.split()[0])


def test_another_process_gives_the_same_fit():
    task, fold = first_fold(*customers())
    views = FoldViews(task, fold)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        for member in map(Member.middle, ("lightgbm", "mlp", "extra_trees")):
            there = executor.submit(fit_fold, task, fold, member).result()
            here = fit_fold(task, fold, member, views=views)
            np.testing.assert_equal(there.probabilities, here.probabilities)
            held = views.of_first(len(task))[1]
            np.testing.assert_array_equal(there.fitted.forward(held), here.fitted.forward(held))


def test_a_fit_out_of_time_stops_and_says_so():
    task, fold = first_fold(*customers())
    free, hurried = (fit_fold(task, fold, Member.middle("lightgbm"), s) for s in (600, 0))
    assert (hurried.rounds_done, hurried.was_cut, free.was_cut) == (1, True, False)


def test_a_large_model_waits_on_disk_and_answers_the_same():
    rng = np.random.default_rng(0)
    task, fold = first_fold(rng.normal(size=(3000, 4)), rng.integers(2, size=3000))
    params = {"n_estimators": 60, "min_samples_leaf": 1}
    open_before = psutil.Process().num_fds()
    fit = fit_fold(task, fold, Member(learner="extra_trees", view="ordinal", params=params))
    assert psutil.Process().num_fds() == open_before + 1
    assert fit.fitted.handle.load() is not fit.fitted.handle.load()
    held = FoldViews(task, fold).of_first(len(task))
    held[0]["ordinal"]
    for fitted in (fit.fitted, pickle.loads(pickle.dumps(fit.fitted))):
        np.testing.assert_array_equal(fitted.forward(held[1]), fit.probabilities[0])
    del fit, fitted
    assert psutil.Process().num_fds() == open_before
