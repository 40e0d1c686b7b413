"""The meta-features that every fit needs. They equal pymfe's, which is too slow for that."""

from itertools import combinations

import numpy as np
from scipy.special import entr

from metacleo.profiling.sample import Sample, ratio, summarised

_PAIRED_COLUMNS = 12
_TOLERANCE = 1e-10


def general(sample: Sample) -> dict[str, float]:
    """Counts, taken from the whole table."""
    table = sample.whole_table
    rows, numbers, categories = len(table), table.numbers.shape[1], table.codes.shape[1]
    counts = np.bincount(sample.whole_y)
    counts = counts[counts > 0]
    return {
        "attr_to_inst": table.width / rows,
        "cat_to_num": ratio(categories, numbers),
        **summarised("freq_class", counts / rows),
        "inst_to_attr": ratio(rows, table.width),
        "nr_attr": table.width,
        "nr_bin": _two_valued_columns(table.numbers) + table.levels.count(2),
        "nr_cat": categories,
        "nr_class": len(counts),
        "nr_inst": rows,
        "nr_num": numbers,
        "num_to_cat": ratio(numbers, categories),
    }


def _two_valued_columns(numbers: np.ndarray) -> int:
    # The first rows rule out most columns, which spares a tall table a full pass.
    candidates = numbers[:, ~_has_third_value(numbers[:100])]
    varies = np.fmin.reduce(candidates) < np.fmax.reduce(candidates)
    return int(np.sum(varies & ~_has_third_value(candidates)))


def _has_third_value(numbers: np.ndarray) -> np.ndarray:
    return ((numbers > np.fmin.reduce(numbers)) & (numbers < np.fmax.reduce(numbers))).any(axis=0)


def canonical_correlations(sample: Sample) -> dict[str, float]:
    """The six statistical measures that come from canonical correlations with the label."""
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


def information_theory(sample: Sample) -> dict[str, float]:
    columns = [*_binned(sample.table.numbers), *sample.table.codes.T]
    joints = [_joint_shares(column, sample.y) for column in columns]
    class_entropy = _entropy(np.bincount(sample.y) / len(sample.y))
    entropies = np.array([_entropy(joint.sum(axis=1)) for joint in joints])
    joint_entropies = np.array([_entropy(joint) for joint in joints])
    information = np.maximum(entropies + class_entropy - joint_entropies, 0)
    paired = np.random.default_rng(0).permutation(len(columns))[:_PAIRED_COLUMNS]
    pairs = [_joint_shares(columns[a], columns[b]) for a, b in combinations(paired, 2)]
    both_ways = [_concentration(side) for joint in pairs for side in (joint, joint.T)]
    return {
        **summarised("attr_conc", np.array(both_ways)),
        **summarised("attr_ent", entropies),
        **summarised("class_conc", np.array([_concentration(joint) for joint in joints])),
        "class_ent": class_entropy,
        "eq_num_attr": ratio(class_entropy * len(columns), information.sum()),
        **summarised("joint_ent", joint_entropies),
        **summarised("mut_inf", information),
        "ns_ratio": ratio(entropies.sum(), information.sum()) - 1,
    }


def _binned(numbers: np.ndarray) -> list[np.ndarray]:
    """Each column in bins of equal frequency, as many as the cube root of the rows."""
    shares = np.linspace(0, 1, int(len(numbers) ** (1 / 3)) + 1)[1:]
    edges = np.quantile(np.sort(numbers, axis=0), shares, axis=0)  # quicker once sorted
    return [np.searchsorted(*pair) for pair in zip(edges.T, numbers.T, strict=True)]


def _joint_shares(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    height, width = first.max() + 1, second.max() + 1
    counts = np.bincount(first * width + second, minlength=height * width)
    return counts.reshape(height, width) / len(first)


def _entropy(shares: np.ndarray) -> float:
    return entr(shares).sum() / np.log(2)


def _concentration(joint: np.ndarray) -> float:
    """Goodman and Kruskal's tau: how much of the rows' variable the columns' variable explains."""
    row_shares, column_shares = joint.sum(axis=1), joint.sum(axis=0)
    by_chance = row_shares @ row_shares
    informed = (joint**2 / np.maximum(column_shares, 1e-12)).sum()
    return (informed - by_chance) / (1 - by_chance) if by_chance < 1 - 1e-9 else 0.0
