"""How a new table differs from the one that a model was fitted on."""

import numpy as np
from scipy.stats import chi2_contingency, ttest_ind_from_stats

from metacleo.assessment import column_changes
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import Notice, notice
from metacleo.sources.examples import Examples
from metacleo.targets.amount_labels import read_amounts
from metacleo.targets.labels import NO_LABEL, UNKNOWN_LABEL, match_labels
from metacleo.targets.metrics import shown
from metacleo.targets.scale import Scale

_FEWEST_ROWS = 100
_SIGNIFICANT = 0.001
_LEAST_CHANGE = 0.15  # of a class's share, or of all the others' if that is less


def drift_notices(old: Winner, examples: Examples) -> list[Notice]:
    """Judged on the rows that the model has not seen, or on all if those are few."""
    assert old.fingerprint
    table = old.predictor.features(examples.X)
    fresh = ~old.fingerprint.has_seen(table)
    rows = np.flatnonzero(fresh | (fresh.sum() < _FEWEST_ROWS))
    of_columns = column_changes.drift_notices(column_changes.drifted_columns(old, table.take(rows)))
    of_label = _amount_drift if old.summary.task == "regression" else _label_drift
    return of_label(old, examples, rows) + of_columns


def _amount_drift(old: Winner, examples: Examples, rows: np.ndarray) -> list[Notice]:
    amounts = read_amounts(examples.y, examples.styles)[rows]
    weights = np.ones(len(rows)) if examples.weights is None else np.asarray(examples.weights)[rows]
    is_labelled = ~np.isnan(amounts) & (weights > 0)
    if not old.summary.label_moments or is_labelled.sum() < 2:
        return []
    now = Scale.of(amounts[is_labelled], weights[is_labelled].astype(float))
    test = ttest_ind_from_stats(
        *old.summary.label_moments, now.centre, now.spread, is_labelled.sum(), equal_var=False
    )
    mean, spread, _ = old.summary.label_moments
    if abs(now.centre - mean) < _LEAST_CHANGE * spread or test.pvalue > _SIGNIFICANT:
        return []
    message = f"The label has drifted: its mean was {shown(mean)}, and is now {shown(now.centre)}."
    return [notice("drift", message, old.summary.setup.target)]


def _label_drift(old: Winner, examples: Examples, rows: np.ndarray) -> list[Notice]:
    codes = match_labels(old.classes, examples.y)[rows]
    weights = np.ones(len(rows)) if examples.weights is None else np.asarray(examples.weights)[rows]
    is_labelled = (codes != NO_LABEL) & (weights > 0)
    if not old.summary.class_rows or not is_labelled.any():
        return []
    codes, weights = codes[is_labelled], weights[is_labelled].astype(float)
    codes[codes == UNKNOWN_LABEL] = len(old.classes)
    now = np.bincount(codes, weights / weights.mean(), len(old.classes) + 1)
    counts = np.array([[*old.summary.class_rows, 0], now])
    before, after = counts / counts.sum(axis=1, keepdims=True)
    changed = np.abs(after - before) > _LEAST_CHANGE * np.minimum(before, 1 - before)
    if not changed.any() or chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > _SIGNIFICANT:
        return []
    most = np.argmax(np.where(changed, np.abs(after - before) / np.sqrt(before + after + 1e-9), 0))
    name = [*map(repr, old.classes.tolist()), "labels that are new"][most]
    message = (
        f"The label has drifted: the share of {name} was {before[most]:.1%}, and is now "
        f"{after[most]:.1%}."
    )
    return [notice("drift", message, old.summary.setup.target)]
