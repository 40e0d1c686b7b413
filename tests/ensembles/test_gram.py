import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics import brier_score_loss

from metacleo.ensembles.gram import brier_of, greedy_weights, residual_gram


def test_the_gram_matrix_gives_the_brier_score_and_greedy_weights_nearly_minimise_it():
    rng = np.random.default_rng(0)
    members, y = rng.dirichlet(np.ones(3), (5, 200)), rng.integers(0, 3, 200)
    weights, mix = rng.uniform(1, 2, 200), rng.dirichlet(np.ones(5))
    gram = residual_gram(members, y, weights)
    mixed = np.tensordot(mix, members, 1)
    assert brier_of(mix, gram) == pytest.approx(brier_score_loss(y, mixed, sample_weight=weights))
    on_simplex = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: w @ gram @ w, mix, bounds=[(0, 1)] * 5, constraints=on_simplex)
    assert brier_of(greedy_weights(gram), gram) == pytest.approx(best.fun, abs=1e-3)
