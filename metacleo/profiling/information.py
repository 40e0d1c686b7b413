"""The information-theoretic meta-features. They equal pymfe's, without its slow cross tables."""

from itertools import combinations

import numpy as np
from scipy.special import entr

from metacleo.profiling.sample import Sample, ratio, summarised

_PAIRED_COLUMNS = 12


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
