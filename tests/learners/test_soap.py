import numpy as np

from metacleo.graph.operations import NUMPY
from metacleo.learners.definition import Lesson
from metacleo.learners.networks.mlp import MLP
from metacleo.learners.rounds import Rounds


def test_soap_learns_the_small_difference_of_two_columns_sooner_than_adam():
    rng = np.random.default_rng(0)
    common, y = rng.normal(size=(2, 2000))
    X = np.column_stack([common, common + 0.02 * y, -common]).astype(np.float32)

    def error(optimizer):
        lesson = Lesson(X, y, np.ones(len(y)), 1, [], 0, Rounds(fixed=15))
        settings = {"width": 32, "input_noise": 0.0, "optimizer": optimizer}
        model = MLP.fit(lesson, **MLP.with_defaults(settings))
        return np.mean((model.forward(NUMPY, X)[:, 0] - y) ** 2)

    assert error("soap") < min(0.05, error("adam") / 2)
