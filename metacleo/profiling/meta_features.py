"""The five standard groups of meta-features, under pymfe's names."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from metacleo.autologging import without_autologging
from metacleo.columns.table import Table
from metacleo.profiling import pymfe_groups
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.quick_groups import general, information_theory
from metacleo.profiling.sample import ROWS, Sample, sample_rows
from metacleo.registry import Registry
from metacleo.switches import restoring_warning_filters
from metacleo.targets.scores import are_amounts
from metacleo.targets.strata import strata_of

META_FEATURES: Registry[Callable[[Sample], Mapping[str, float]]] = Registry(
    "meta-feature group",
    "metacleo.meta_features",
    {
        "general": general,
        "statistical": pymfe_groups.statistical,
        "info-theory": information_theory,
        "landmarking": pymfe_groups.landmarking,
        "model-based": pymfe_groups.model_based,
    },
)

# The thesis uses the general, statistical and information-theoretic groups.
THESIS_FEATURES = tuple(
    pymfe_groups.value_names(
        "attr_to_inst cat_to_num freq_class* inst_to_attr nr_attr nr_bin nr_cat nr_class nr_inst "
        "nr_num num_to_cat can_cor* lh_trace nr_disc p_trace roy_root w_lambda attr_conc* "
        "attr_ent* class_conc* class_ent eq_num_attr joint_ent* mut_inf* ns_ratio "
        + pymfe_groups.STATISTICAL
    )
)


@restoring_warning_filters()
def meta_features(X: Any, y: Any) -> pd.Series:
    """Describe a classification task by 111 numbers; NaN marks one that is undefined for it.

    Counts come from the whole table and the rest from a seeded sample of at most 2,000 rows and
    100 columns, so the cost is bounded. The order of the rows does not matter.
    """
    return pd.Series(table_meta_features(*labelled_table(X, y)), name="meta_features")


def table_meta_features(table: Table, y: np.ndarray, min_rows: int = 1) -> dict[str, float]:
    classes = as_classes(y)
    sample = Sample(table, classes, sample_rows(table, classes, ROWS), min_rows=min_rows)
    with without_autologging():
        features = {
            name: float(value) if np.isfinite(value) else np.nan
            for group in META_FEATURES
            for name, value in META_FEATURES[group](sample).items()
        }
    return with_label_shape(features, y)


def as_classes(y: np.ndarray) -> np.ndarray:
    """The meta-features need classes, so an amount is cut into its lower and upper half."""
    return strata_of(y, 2)


def with_label_shape(features: dict[str, float], y: np.ndarray) -> dict[str, float]:
    """For an amount, the label's own shape takes the place of the classes' number and sizes."""
    if not are_amounts(y):
        return features
    scores, counts = (y - y.mean()) / y.std(), np.unique_counts(y).counts
    return {k: v for k, v in features.items() if not k.startswith(("nr_class", "freq_class"))} | {
        "label_skewness": float(np.mean(scores**3)),
        "label_kurtosis": float(np.mean(scores**4) - 3),
        "label_mode_share": float(counts.max() / len(y)),
        "label_distinct_share": len(counts) / len(y),
    }
