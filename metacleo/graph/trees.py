"""Decision trees as arrays, whichever library grew them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

type Sums = Literal["logits", "probabilities", "amounts"]  # what the leaves add up to


@dataclass(frozen=True)
class Tree:
    """A row goes left if its value is at most the threshold. The child `~n` is leaf `n`."""

    features: np.ndarray  # of each inner node, the root first
    thresholds: np.ndarray
    gaps_go_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    leaves: np.ndarray  # one number for each, or a row with one number per score
    targets: np.ndarray | int = 0  # the score that a leaf's one number is added to
    # Nodes that have no threshold, but send these category codes to the left.
    categories: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_nodes(
        cls,
        is_leaf: np.ndarray,
        features: np.ndarray,
        thresholds: np.ndarray,
        gaps_go_left: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        values: np.ndarray,
        targets: np.ndarray | int = 0,
    ) -> Tree:
        """From arrays in which inner nodes and leaves are numbered together."""
        inner = ~is_leaf
        number = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(inner) - 1)
        return cls(
            features[inner],
            thresholds[inner],
            gaps_go_left[inner],
            number[left[inner]],
            number[right[inner]],
            values[is_leaf],
            np.broadcast_to(targets, is_leaf.shape)[is_leaf],
        )


@dataclass(frozen=True)
class Trees:
    """Their leaves add up to scores. A single one is an amount, or of the second of two classes."""

    trees: list[Tree]
    start: np.ndarray  # of each score
    sums: Sums = "logits"


@dataclass(frozen=True)
class ObliviousTrees:
    """Trees whose nodes on one level all ask the same, so that a row's answers number its leaf."""

    features: list[list[int]]  # of each tree's levels; the first gives the number's lowest bit
    borders: list[list[float]]  # the bit is set for a value above, and not for a gap
    leaves: list[np.ndarray]  # for each tree, leaves x scores
    start: np.ndarray
    sums: Sums = "logits"
