"""The soft-margin linear SVM (C = 1) behind L1 to L3, in bounded time.

libsvm is quickest on few rows, but on many overlapping or unscaled rows it can take hours. There
an interior-point method (Mehrotra 1992) reaches the same optimum in a few dozen linear solves.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from metacleo.switches import ignoring

_FEW_ROWS = 200
_LIBSVM_STEPS_PER_ROW = 50
_LIBSVM_LARGEST_PRODUCT = 1e5  # it keeps products of rows in single precision
_MOST_STEPS = 60
_TOLERANCE = 1e-7


def hyperplane(rows: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and intercept for centred `rows` whose classes are the `signs` +1 and -1."""
    count, width = rows.shape
    if count <= max(_FEW_ROWS, 2 * width) and (found := _by_libsvm(rows, signs)):
        return found
    if width <= count:
        return _by_interior_point(rows, signs)
    basis, triangle = np.linalg.qr(rows.T)
    weights, intercept = _by_interior_point(triangle.T, signs)
    return basis @ weights, intercept


def _by_libsvm(rows: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, float] | None:
    products = rows @ rows.T
    if products.diagonal().max() > _LIBSVM_LARGEST_PRODUCT:
        return None
    svm = SVC(kernel="precomputed", max_iter=_LIBSVM_STEPS_PER_ROW * len(rows), random_state=0)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        ignoring(ConvergenceWarning),
    ):
        svm.fit(products, signs)
    return None if svm.fit_status_ else (svm.dual_coef_[0] @ rows[svm.support_], svm.intercept_[0])


def _by_interior_point(rows: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, float]:
    """Minimise |w|²/2 + sum(loss), where sign * (row @ w + b) + loss - slack = 1."""
    # Columns are brought to unit size and their penalty adjusted, which keeps the optimum.
    scales = np.maximum(np.sqrt(np.mean(rows**2, axis=0)), 1)
    design = np.column_stack([rows / scales, np.ones(len(rows))]) * signs[:, None]
    penalty = np.append(scales**-2, 0)
    plane = np.zeros(design.shape[1])
    primal = np.ones((2, len(rows)))  # each row's slack and loss
    dual = np.full((2, len(rows)), 0.5)  # their multipliers, which sum to C
    for _ in range(_MOST_STEPS):
        if np.vdot(primal, dual) < _TOLERANCE * (penalty @ plane**2 + primal[1].sum() + 1e-3):
            break
        plane, primal, dual = _newton_step(design, penalty, plane, primal, dual)
    return plane[:-1] / scales, plane[-1]


def _newton_step(
    design: np.ndarray, penalty: np.ndarray, plane: np.ndarray, primal: np.ndarray, dual: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    row_weights = 1 / (primal / dual).sum(axis=0)
    weighted = design * np.sqrt(row_weights)[:, None]
    normal = weighted.T @ weighted
    # The slight ridge keeps the matrix positive definite when columns are collinear.
    np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-12) + penalty)
    factor = cho_factor(normal, check_finite=False)
    gradient = dual[0] @ design - penalty * plane
    margin_errors = 1 - design @ plane

    def direction(target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Towards primal * dual = target, and how far one can go with both still positive."""
        aim = target / dual
        wanted = margin_errors + aim[0] - aim[1]
        d_plane = cho_solve(factor, gradient + (row_weights * wanted) @ design, check_finite=False)
        d_dual = row_weights * (wanted - design @ d_plane) * np.array([[1], [-1]])
        d_primal = aim - primal - primal / dual * d_dual
        shrinking = -min((d_primal / primal).min(), (d_dual / dual).min())
        return d_plane, d_primal, d_dual, 0.99 / max(shrinking, 0.99)

    gap = np.vdot(primal, dual)
    _, d_primal, d_dual, length = direction(np.zeros_like(primal))
    centring = (np.vdot(primal + length * d_primal, dual + length * d_dual) / gap) ** 3
    d_plane, d_primal, d_dual, length = direction(centring * gap / primal.size - d_primal * d_dual)
    return plane + length * d_plane, primal + length * d_primal, dual + length * d_dual
