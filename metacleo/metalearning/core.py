"""The members that come first unless accuracy is the metric; `benchmarks.mining.core` chose them.

A few results on a noisy table cannot tell the planner which members will add to each other.
"""

from collections.abc import Sequence

from metacleo.learners.member import Member

_CORE = (
    "lightgbm-6022de",  # on the view oblique
    "lightgbm-1f83b6",  # on the view arithmetic
    "mlp-a973f2",  # on the view whitened
    "mlp-34370f",  # on the view mixed
    "lightgbm-277b0e",  # on the view encoded
    "kernel_ridge-71877f",  # on the view learned_scales
    "logistic_regression-fc1318",  # on the view crossed_splines
)


def core_of(pool: Sequence[Member]) -> list[int]:
    """Their places in the pool."""
    places = {member.name: place for place, member in enumerate(pool)}
    return [places[name] for name in _CORE if name in places]
