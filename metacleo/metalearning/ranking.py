"""In which order a past task's ensembles are tried. A ranking scores metrics; higher is better."""

from collections.abc import Callable, Mapping

from metacleo.registry import Registry
from metacleo.repository.records import EnsembleRecord

Ranking = Callable[[Mapping[str, float]], float]

RANKINGS: Registry[Ranking] = Registry(
    "ranking",
    "metacleo.rankings",
    {
        "double_fault": lambda metrics: 1 - metrics["double_fault"],
        "accuracy": lambda metrics: metrics["accuracy"],
        "mean": lambda metrics: (metrics["accuracy"] + 1 - metrics["double_fault"]) / 2,
        "disagreement": lambda metrics: metrics["disagreement"],
    },
)


def ranked(ensembles: list[EnsembleRecord], ranking: Ranking) -> list[EnsembleRecord]:
    return sorted(ensembles, key=lambda ensemble: (-ranking(ensemble.metrics), ensemble.name))
