import subprocess
import sys

import numpy as np
from sklearn.datasets import load_iris, make_classification

from metacleo.profiling.complexity.exact import MEASURES
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.task_profile import quick_profile, task_profile


def test_the_profile_is_finite_and_holds_the_quick_one():
    task = labelled_table(*load_iris(return_X_y=True))
    profile = task_profile(*task)
    assert np.isfinite(list(profile.values())).all()
    assert "num_to_cat" not in profile
    assert {*MEASURES, "one_nn.mean"} <= set(profile)
    assert quick_profile(*task).items() <= profile.items()


def test_row_order_does_not_matter_even_with_ties():
    X, y = make_classification(1500, 6, random_state=0)
    table, y = labelled_table(X.round(), y)
    order = np.random.default_rng(0).permutation(len(y))
    assert task_profile(table.take(order), y[order]) == task_profile(table, y)


def test_the_quick_profile_does_not_import_pymfe():
    script = (
        "import sys; from metacleo.profiling.task_profile import quick_profile\n"
        "from metacleo.profiling.inputs import labelled_table\n"
        "quick_profile(*labelled_table([[1], [2], [3]], [0, 0, 1])); print('pymfe' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
