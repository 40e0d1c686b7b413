"""In which order a past task's ensembles are tried. A ranking scores metrics; higher is better."""

from collections.abc import Callable, Mapping

from metacleo.registry import Registry
from metacleo.repository.records import EnsembleRecord

Ranking = Callable[[Mapping[str, float]], float]


def _accuracy(metrics: Mapping[str, float]) -> float:
    return metrics["r2" if "r2" in metrics else "accuracy"]


def _double_fault(metrics: Mapping[str, float]) -> float:
    """For amounts, the part of the members' squared error that two of them share."""
    if "r2" not in metrics:
        return metrics["double_fault"]
    members_error = (1 - metrics["r2"]) / max(1 - metrics["ambiguity"], 1e-9)
    return members_error * metrics["residual_correlation"]


RANKINGS: Registry[Ranking] = Registry(
    "ranking",
    "metacleo.rankings",
    {
        "double_fault": lambda metrics: 1 - _double_fault(metrics),
        "accuracy": _accuracy,
        "mean": lambda metrics: (_accuracy(metrics) + 1 - _double_fault(metrics)) / 2,
        "disagreement": lambda metrics: metrics["ambiguity" if "r2" in metrics else "disagreement"],
    },
)


def ranked(ensembles: list[EnsembleRecord], ranking: Ranking) -> list[EnsembleRecord]:
    return sorted(ensembles, key=lambda ensemble: (-ranking(ensemble.metrics), ensemble.name))
