import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles

from metacleo.profiling.complexity.exact import MEASURES
from metacleo.profiling.complexity.hardness import hardness
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.task_profile import task_profile


def blobs(sizes, gap, columns=2):
    centres = np.zeros((2, columns))
    centres[1, 0] = gap
    return make_blobs(sizes, centers=centres, random_state=0)


@pytest.mark.parametrize(
    ("task", "causes"),
    [
        (blobs([200, 200], 10), []),
        (blobs([200, 200], 1), ["overlap"]),
        (blobs([350, 350], 4, columns=50), []),
        (make_circles(400, noise=0.03, random_state=0), ["non_linear"]),
        (blobs([380, 20], 10), ["imbalance"]),
        (blobs([670, 30], 0.5), ["overlap", "imbalance"]),
        (blobs([10, 10], 100, columns=3), ["few_rows"]),
    ],
)
def test_the_summary_names_what_was_built_in(task, causes):
    found = hardness(task_profile(*labelled_table(*task)), [])
    assert list(found.causes) == causes
    assert all(sentence in found.summary for sentence in found.causes.values())
    assert found.summary


def test_percentiles_are_among_the_tasks_that_have_the_measure():
    profile = task_profile(*labelled_table(*blobs([50, 50], 1)))
    others = [{"N3": profile["N3"] + step} for step in (-0.02, -0.01, -0.01, 0, 0.1)]
    readings = {one.name: one for one in hardness(profile, [*others, {"N1": 0.0}]).readings}
    assert tuple(readings) == MEASURES
    assert readings["N3"].percentile == 70
    assert readings["N1"].percentile is None
