"""The members that come first unless accuracy is the metric; see `benchmarks.mining.core`.

A few results on a noisy table cannot tell the planner which members will add to each other.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from metacleo.learners.member import Member
from metacleo.options import DEFAULT_BUDGET
from metacleo.training.shape import Shape


class CoreMember(NamedTuple):
    member: Member
    # Past tasks may not have measured it. It costs `factor` times as much as this one of the pool.
    priced_by: int
    factor: float
    supersedes: bool  # that one, which the planner then leaves out


class _Entry(NamedTuple):
    like: str  # the name of a member of the pool
    factor: float = 1.0
    member: Member | None = None  # if it is not that one
    supersedes: bool = True


def _added(like: str, factor: float, learner: str, view: str, **params: Any) -> _Entry:
    return _Entry(like, factor, Member(learner=learner, view=view, params=params), False)


def _network(like: str, factor: float, view: str, width: int, depth: int, **more: Any) -> _Entry:
    """With embeddings, and the optimiser that pays on tall tables."""
    params = {"frequency": 1.5, "input_noise": 0.01, "epochs": 60, "optimizer": "soap"} | more
    return _added(like, factor, "mlp", view, width=width, depth=depth, **params)


def _slow(like: str, factor: float, learner: str, view: str, rate: float, **more: Any) -> _Entry:
    return _added(like, factor, learner, view, learning_rate=rate, most_rounds=4000, **more)


_TALL = 4_000  # training rows
_KERNEL, _NETWORK, _BOOSTER = "kernel_ridge-71877f", "mlp-34370f", "lightgbm-6022de"
_FOR_CLASSES = [
    _Entry(_BOOSTER),  # on the view oblique
    _Entry("lightgbm-1f83b6"),  # arithmetic
    _Entry("mlp-a973f2"),  # whitened
    _Entry(_NETWORK),  # mixed
    _Entry("lightgbm-277b0e"),  # encoded
    _Entry(_KERNEL),  # learned_scales
    _Entry("logistic_regression-fc1318"),  # crossed_splines
    _added(_KERNEL, 2.5, "gaussian_process", "squashed", rows=300, centres=500),
]
_FOR_TALL_CLASSES = [
    *_FOR_CLASSES,
    _network(_NETWORK, 2, "squashed", 96, 2, weight_decay=0.3, input_noise=0.03),
]
_HEAVY_FOR_CLASSES = [
    _added(_KERNEL, 6, "gaussian_process", "quantile", rows=700, centres=800),
    _added(_NETWORK, 2, "mlp", "squashed", width=64, input_noise=0.05, frequency=1.0),
    _added(_NETWORK, 3, "mlp", "quantile", weight_decay=0.3, input_noise=0.2, frequency=0.3),
    _network(_NETWORK, 4, "quantile", 128, 2, learning_rate=0.004, weight_decay=1.0),
    _slow(_BOOSTER, 4, "catboost", "crossed", 0.05, rsm=0.3, l2_leaf_reg=5.0),
    _added(_BOOSTER, 2, "extra_trees", "encoded", n_estimators=100, max_features=0.6),
]
_DEEP_NETWORK, _FINE_NETWORK, _LOG_NETWORK = "mlp-f36034", "mlp-1783ce", "mlp-b04908"
_DEEP_BOOSTER, _RIDGE = "lightgbm-01f2cb", "ridge-b6f7ab"
_DEEP_WITH_SOAP = _network(_DEEP_NETWORK, 1.3, "squashed", 128, 3, epochs=100)._replace(
    supersedes=True
)
_FOR_AMOUNTS = [
    _Entry(_LOG_NETWORK),
    _Entry("gaussian_process-858644"),  # standard
    _Entry("lightgbm-9846d8"),  # arithmetic
    _Entry(_RIDGE),
    _Entry(_FINE_NETWORK),
    _Entry("catboost-04b880"),  # encoded
    _Entry("gaussian_process-6e8441"),  # quantile, of the logarithm
]
_FOR_TALL_AMOUNTS = [
    _DEEP_WITH_SOAP,
    _Entry(_DEEP_BOOSTER),
    _Entry("lightgbm-664189"),  # rotated, with 160 leaves
    _Entry(_RIDGE),  # it costs next to nothing, and follows a trend
]
_LONG_WITH_SOAP = _network(_DEEP_NETWORK, 3, "quantile", 128, 3, frequency=4.0, epochs=240)
_SLOW_CATBOOST = _slow(_DEEP_BOOSTER, 3, "catboost", "encoded", 0.06, depth=7, rsm=0.5)
_HEAVY_FOR_AMOUNTS = [
    _DEEP_WITH_SOAP,
    _LONG_WITH_SOAP,
    _SLOW_CATBOOST,
    _Entry("extra_trees-5e1411"),
]
_HEAVY_FOR_TALL_AMOUNTS = [
    _LONG_WITH_SOAP,
    _SLOW_CATBOOST,
    _slow(_DEEP_BOOSTER, 3, "lightgbm", "arithmetic", 0.035, num_leaves=48, feature_fraction=0.3),
    _Entry(_LOG_NETWORK),
]
# By whether the label is an amount and the table is tall: for any budget, and for a larger one.
_CORES = {
    (False, False): (_FOR_CLASSES, _HEAVY_FOR_CLASSES),
    (False, True): (_FOR_TALL_CLASSES, _HEAVY_FOR_CLASSES),
    (True, False): (_FOR_AMOUNTS, _HEAVY_FOR_AMOUNTS),
    (True, True): (_FOR_TALL_AMOUNTS, _HEAVY_FOR_TALL_AMOUNTS),
}


def core_of(pool: Sequence[Member], shape: Shape, time_budget: float) -> list[CoreMember]:
    usual, heavy = _CORES[shape.classes == 1, shape.rows >= _TALL]
    places = {member.name: place for place, member in enumerate(pool)}
    entries = dict.fromkeys(usual + heavy * (time_budget > DEFAULT_BUDGET))
    return [
        CoreMember(member or pool[places[like]], places[like], factor, supersedes)
        for like, factor, member, supersedes in entries
        if like in places
    ]
