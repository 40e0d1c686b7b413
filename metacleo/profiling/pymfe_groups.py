"""The groups that pymfe measures for us: statistical, landmarking and model-based."""

import threading

import numpy as np

from metacleo.columns.five_rows import smoothed
from metacleo.profiling.quick_groups import canonical_correlations
from metacleo.profiling.sample import Sample
from metacleo.switches import ignoring

_LEARNER_ROWS = 1000
_LEARNER_WIDTH = 50

# A measure that ends in * has a mean and a standard deviation.
STATISTICAL = (
    "cor* cov* eigenvalues* g_mean* gravity h_mean* iq_range* kurtosis* mad* max* mean* median* "
    "min* nr_cor_attr nr_norm nr_outliers range* sd* sd_ratio skewness* sparsity* t_mean* var*"
)
_ORDER_STATISTICS = "iq_range* mad* max* median* min* range*"
_LANDMARKING = "best_node* elite_nn* naive_bayes* one_nn* random_node* worst_node*"
_MODEL_BASED = (
    "leaves leaves_branch* leaves_corrob* leaves_homo* leaves_per_class* nodes nodes_per_attr "
    "nodes_per_inst nodes_per_level* nodes_repeated* tree_depth* tree_imbalance* tree_shape* "
    "var_importance*"
)

_GLOBAL_STATE = threading.Lock()  # pymfe reseeds numpy's global generator and draws from it


def statistical(sample: Sample) -> dict[str, float]:
    values = _extract(sample, "statistical", STATISTICAL, precompute=False)
    if sample.min_rows > 1:  # with one numeric column, these would each be a cell or two
        cells = smoothed(sample.encoded, sample.min_rows)
        values |= _extract(sample, "statistical", _ORDER_STATISTICS, precompute=False, cells=cells)
    return dict(sorted({**values, **canonical_correlations(sample)}.items()))


def landmarking(sample: Sample) -> dict[str, float]:
    sample = sample.narrowed(_LEARNER_ROWS, _LEARNER_WIDTH)
    try:
        linear = _extract(sample, "landmarking", "linear_discr*", precompute=False)
    except IndexError:  # scikit-learn's LDA, when no column varies within a class
        linear = dict.fromkeys(value_names("linear_discr*"), np.nan)
    return dict(sorted({**_extract(sample, "landmarking", _LANDMARKING), **linear}.items()))


def model_based(sample: Sample) -> dict[str, float]:
    return _extract(sample.narrowed(_LEARNER_ROWS, _LEARNER_WIDTH), "model-based", _MODEL_BASED)


def value_names(measures: str) -> list[str]:
    """The names of the values that `measures` give."""
    return [
        measure.rstrip("*") + summary
        for measure in measures.split()
        for summary in ((".mean", ".sd") if measure.endswith("*") else ("",))
    ]


def _extract(
    sample: Sample,
    group: str,
    measures: str,
    precompute: bool = True,
    cells: np.ndarray | None = None,
) -> dict[str, float]:
    values = dict.fromkeys(value_names(measures), np.nan)
    if not sample.encoded.size:
        return values
    from pymfe.mfe import MFE  # imported late: it takes longer than a small fit

    # Its own `suppress_warnings` would silence every thread.
    with _GLOBAL_STATE, ignoring(Warning), np.errstate(all="ignore"):
        state = np.random.get_state()
        try:
            extractor = MFE(
                groups=[group],
                features=measures.replace("*", "").split(),
                num_cv_folds=3,
                shuffle_cv_folds=True,
                random_state=0,
            )
            extractor.fit(
                sample.encoded if cells is None else cells,
                sample.y,
                cat_cols=None,
                transform_num=False,
                precomp_groups=[group] if precompute else None,
            )
            found = dict(zip(*extractor.extract(), strict=True))
        finally:
            np.random.set_state(state)
    return {name: found.get(name, np.nan) for name in values}
