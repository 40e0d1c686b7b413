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

    @classmethod
    def of_pool(cls, pool: Sequence[Member], place: int) -> CoreMember:
        return cls(pool[place], place, 1.0, True)


class _Entry(NamedTuple):
    like: str  # the name of a member of the pool
    factor: float = 1.0
    member: Member | None = None  # if it is not that one
    supersedes: bool = True


def _added(like: str, factor: float, learner: str, view: str, **params: Any) -> _Entry:
    return _Entry(like, factor, Member(learner=learner, view=view, params=params), False)


def _network(like: str, factor: float, view: str, width: int, depth: int, **more: Any) -> _Entry:
    """With embeddings, and the optimiser that pays on tall tables."""
    params = {"frequency": 1.5, "input_noise": 0.01, "optimizer": "soap"} | more
    return _added(like, factor, "mlp", view, width=width, depth=depth, **params)


def _slow(like: str, factor: float, learner: str, view: str, rate: float, **more: Any) -> _Entry:
    return _added(like, factor, learner, view, learning_rate=rate, most_rounds=4000, **more)


_TALL = 4_000  # training rows
_FOR_ANY_CLASSES = [
    _Entry("lightgbm-e22f66"),  # with random splits, on the view oblique
    _Entry("lightgbm-1f83b6"),  # arithmetic
    _Entry("mlp-e8c5ad"),  # wide, with dropout
    _Entry("mlp-a973f2"),  # whitened
    _Entry("logistic_regression-fc1318"),  # crossed_splines
    _Entry("lightgbm-277b0e"),  # with four leaves
]
_FOR_FEW_ROWS = [
    _Entry("mlp-f471f4"),  # squashed
    _Entry("kernel_ridge-8932a9"),  # natural
    _Entry("gaussian_process-2e3992"),
]
_FOR_MANY_ROWS = [
    _Entry("mlp-69883e"),  # with embeddings and SOAP
    _Entry("lightgbm-d45d15"),  # with random splits of categories
    _Entry("lightgbm-64a968"),  # with few columns for each tree
]
_HEAVY_FOR_CLASSES = [
    *_FOR_MANY_ROWS,
    _Entry("mlp-ed4ffe"),  # crossed_splines, with dropout
    _Entry("random_forest-81361d"),
    _Entry("catboost-3266fe"),
    _Entry("extra_trees-3adf23"),
    _Entry("kernel_ridge-b09968"),  # learned_metric
    _Entry("lightgbm-10e08e"),  # with 203 leaves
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
    (False, False): (_FOR_ANY_CLASSES + _FOR_FEW_ROWS, _HEAVY_FOR_CLASSES),
    (False, True): (_FOR_ANY_CLASSES + _FOR_MANY_ROWS, _HEAVY_FOR_CLASSES),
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
