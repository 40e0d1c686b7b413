"""The members that come first unless accuracy is the metric; see `benchmarks.mining.core`.

A few results on a noisy table cannot tell the planner which members will add to each other.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from metacleo.learners.member import Member
from metacleo.options import DEFAULT_BUDGET, TaskKind


class CoreMember(NamedTuple):
    member: Member
    # Past tasks may not have measured it. It costs `factor` times as much as this one of the pool.
    priced_by: int
    factor: float = 1.0


_OF_THE_POOL = {
    "classification": (
        "lightgbm-6022de",  # on the view oblique
        "lightgbm-1f83b6",  # arithmetic
        "mlp-34370f",  # mixed
        "lightgbm-277b0e",  # encoded
        "logistic_regression-fc1318",  # crossed_splines
    ),
    "regression": (
        "mlp-1783ce",  # on the view squashed, with an embedding
        "lightgbm-9846d8",  # arithmetic
        "ridge-b6f7ab",  # standard
        "gaussian_process-01a241",  # squashed
        "mlp-b04908",  # quantile, of the logarithm
        "lightgbm-185105",  # oblique
    ),
}
_KERNEL, _NETWORK, _BOOSTER = "kernel_ridge-71877f", "mlp-34370f", "lightgbm-6022de"


def _added(
    like: str, factor: float, learner: str, view: str, **params: Any
) -> tuple[str, float, Member]:
    return like, factor, Member(learner=learner, view=view, params=params)


_FOR_CLASSES = [_added(_KERNEL, 2.5, "gaussian_process", "squashed", rows=300, centres=500)]
_HEAVY_FOR_CLASSES = [
    _added(_KERNEL, 6, "gaussian_process", "quantile", rows=700, centres=800),
    _added(_NETWORK, 2, "mlp", "squashed", width=64, input_noise=0.05, frequency=1.0),
    _added(_NETWORK, 3, "mlp", "quantile", weight_decay=0.3, input_noise=0.2, frequency=0.3),
    _added(_BOOSTER, 4, "catboost", "crossed", learning_rate=0.05, rsm=0.3, l2_leaf_reg=5.0),
    _added(_BOOSTER, 2, "extra_trees", "encoded", n_estimators=100, max_features=0.6),
]


def core_of(pool: Sequence[Member], task: TaskKind, time_budget: float) -> list[CoreMember]:
    places = {member.name: place for place, member in enumerate(pool)}
    core = [CoreMember(pool[places[n]], places[n]) for n in _OF_THE_POOL[task] if n in places]
    if task == "classification":
        added = _FOR_CLASSES + _HEAVY_FOR_CLASSES * (time_budget > DEFAULT_BUDGET)
        core += [CoreMember(m, places[like], factor) for like, factor, m in added if like in places]
    return core
