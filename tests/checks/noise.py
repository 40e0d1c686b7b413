"""Tables whose features say nothing of the label, so that any finding in one was planted."""

import numpy as np
import pandas as pd


def noise_table(rows=400, shares=(0.5, 0.5), seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    X["colour"] = rng.choice(["red", "green", "blue"], rows)
    return X, rng.choice(len(shares), rows, p=shares)


def columns_named(task, kind):
    return [told["column"] for told in task.notices if told["kind"] == kind]
