"""The multilayer perceptron's search space."""

from metacleo.learners.definition import Learner, Range
from metacleo.learners.network import fit_network
from metacleo.learners.views import DENSE_VIEWS

MLP = Learner(
    fit_network,
    {
        "width": Range(32, 256, log=True),
        "depth": Range(1, 3),
        "learning_rate": Range(0.002, 0.06, log=True),
        "weight_decay": Range(0.003, 1.0, log=True),
        "input_noise": Range(0.01, 0.6, log=True),
    },
    DENSE_VIEWS,
    max_rows=300_000,
    holds_interpreter=True,
)
