"""Trees of few questions, without walking them: a row's answers to all are the bits of a number,
and a table has the leaf for each number. For eight leaves that takes a quarter of the time.
"""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np

from metacleo.graph.operations import Array, Operations
from metacleo.graph.trees import ObliviousTrees, Tree

_MOST_QUESTIONS = 8
_TREES_AT_ONCE = 128
_VALUES_PER_ROW = 1024


def is_shallow(tree: Tree) -> bool:
    has_one_score = tree.leaves.ndim == 1 and np.min(tree.targets) == np.max(tree.targets)
    return len(tree.features) <= _MOST_QUESTIONS and bool(has_one_score)


def shallow_sums(xp: Operations, trees: list[Tree], scores: int, x: Array) -> Iterator[Array]:
    """Of each group of the trees, rows x scores. `x` is in single precision."""
    # A gap is above no border. Where it must go right, a copy of its column has infinity for it.
    asked = _padded([2 * tree.features + (tree.gaps_go_left == 0) for tree in trees], 0)
    distinct, features = np.unique(asked, return_inverse=True)
    columns, fills = x[:, distinct // 2], np.where(distinct % 2, np.inf, np.nan).tolist()
    columns = xp.node(
        "Imputer",
        [columns],
        columns.example,
        imputed_value_floats=fills,
        replaced_value_float=np.nan,
    ).T
    for start in range(0, len(trees), _TREES_AT_ONCE):
        group = trees[own := slice(start, start + _TREES_AT_ONCE)]
        borders = _rounded_down(_padded([tree.thresholds for tree in group], np.inf))
        numbers = _numbers(xp, columns, features[own, : borders.shape[1]], borders)
        reached = xp.take_along_axis(_leaf_of_each_number(group), numbers, axis=1)
        leaves = _padded([tree.leaves for tree in group], 0.0)
        values = xp.take_along_axis(leaves, reached.astype(np.int32), axis=1)
        yield (np.eye(scores)[:, [np.max(tree.targets) for tree in group]] @ values).T


def oblivious_sums(xp: Operations, model: ObliviousTrees, x: Array) -> Iterator[Array]:
    step = int(np.clip(_VALUES_PER_ROW // len(model.start), 1, _TREES_AT_ONCE))
    trees = zip(model.features, model.borders, model.leaves, strict=True)
    for group in batched(trees, step, strict=False):
        features, borders, leaves = zip(*group, strict=True)
        borders_of_all = _padded(borders, np.inf).astype(np.float32)
        numbers = _numbers(xp, x.T, _padded(features, 0), borders_of_all)
        if len(model.start) == 1:
            table = _padded([of_tree[:, 0] for of_tree in leaves], 0.0)
            yield xp.take_along_axis(table, numbers, axis=1).sum(axis=0)[:, None]
        else:
            starts = np.cumsum([0, *map(len, leaves[:-1])], dtype=np.int32)
            yield xp.lookup(np.vstack(leaves), numbers + starts[:, None]).sum(axis=0)


def _numbers(xp: Operations, columns: Array, features: np.ndarray, borders: np.ndarray) -> Array:
    """Trees x rows. A tree's first question gives the lowest bit, which is set above the border."""
    trees, questions = features.shape

    def in_lines(values: Array, count: int) -> Array:
        return xp.node(
            "Reshape", [values, np.array([count, -1])], values.example.reshape(count, -1)
        )

    answers = columns[features.T.ravel()] > borders.T.reshape(-1, 1)
    bits = 2 ** np.arange(questions, dtype=np.float32)[None]
    return in_lines(bits @ in_lines(answers, questions), trees).astype(np.int32)


def _leaf_of_each_number(trees: list[Tree]) -> np.ndarray:
    left, right = _padded([t.left for t in trees], -1), _padded([t.right for t in trees], -1)
    children, numbers = np.stack([left, right]), np.arange(2 ** left.shape[1])
    nodes, of_tree = np.zeros((len(trees), len(numbers)), int), np.arange(len(trees))[:, None]
    while (is_inner := nodes >= 0).any():
        inner = nodes * is_inner
        nodes = np.where(is_inner, children[numbers >> inner & 1, of_tree, inner], nodes)
    return (~nodes).astype(np.uint8)


def _padded(rows: Sequence[Any], filler: float) -> np.ndarray:
    table = np.full((len(rows), max(1, *map(len, rows))), filler)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """A number in single precision is above these just if it is above the thresholds."""
    largest = np.finfo(np.float32).max
    nearest = thresholds.clip(-largest, largest).astype(np.float32)
    with np.errstate(over="ignore"):
        return np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
