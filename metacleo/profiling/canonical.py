"""The six statistical meta-features that come from canonical correlations with the label."""

import numpy as np

from metacleo.profiling.sample import Sample, summarised

_TOLERANCE = 1e-10


def canonical_correlations(sample: Sample) -> dict[str, float]:
    basis = _orthonormal_basis(sample.encoded)
    counts = np.bincount(sample.y)
    class_sums = np.zeros((len(counts), basis.shape[1]))
    np.add.at(class_sums, sample.y, basis)
    singular = np.linalg.svd(class_sums / np.sqrt(counts)[:, None], compute_uv=False)
    correlations = np.minimum(singular[: len(counts) - 1], 1)
    explained = correlations**2
    roots = explained / np.maximum(1 - explained, _TOLERANCE)
    return {
        **summarised("can_cor", correlations),
        "lh_trace": roots.sum(),
        "nr_disc": len(correlations),
        "p_trace": explained.sum(),
        "roy_root": roots.max(initial=0),
        "w_lambda": np.prod(1 - explained),
    }


def _orthonormal_basis(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    kept = variances > _TOLERANCE
    return centred @ (directions[:, kept] / np.sqrt(variances[kept]))
