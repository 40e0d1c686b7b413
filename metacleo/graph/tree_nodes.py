"""Trees as nodes of a graph."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from metacleo.graph.operations import Array, Operations
from metacleo.graph.shallow_trees import is_shallow, oblivious_sums, shallow_sums
from metacleo.graph.trees import ObliviousTrees, Tree, Trees

# A node takes every row of a block through all its trees, which should stay in the cache.
_LEAVES_PER_NODE = 10_000
_VALUES_PER_ROW = 1024
_FEWEST_SHALLOW = 16  # fewer trees are not worth the further nodes
_AT_MOST = 0  # ONNX's BRANCH_LEQ


def tree_probabilities(xp: Operations, model: Trees | ObliviousTrees, x: Array) -> Array:
    if isinstance(model, ObliviousTrees):
        scores: Array = reduce(add, oblivious_sums(xp, model, x))
    else:
        scores = reduce(add, _sums_of_groups(xp, model, x))
    scores = scores + model.start if model.start.any() else scores
    if model.sums == "amounts":
        return scores
    if model.sums == "logits":
        return xp.softmax(scores @ np.array([[-0.5, 0.5]]) if len(model.start) == 1 else scores)
    return scores if len(model.start) > 1 else xp.hstack([1 - scores, scores]).clip(0, 1)


def _sums_of_groups(xp: Operations, model: Trees, x: Array) -> Iterator[Array]:
    x, trees = _without_categories(xp, x, list(map(_branched, model.trees)))
    shallow, deep = list[Tree](), list[Tree]()
    for tree in trees:
        (shallow if is_shallow(tree) else deep).append(tree)
    if len(shallow) >= _FEWEST_SHALLOW and x.dtype == np.float32:
        yield from shallow_sums(xp, shallow, len(model.start), x)
        trees = deep
    for group in _groups(trees):
        yield _sums(xp, x.astype(np.float64), group, len(model.start))


def _branched(tree: Tree) -> Tree:
    """A tree that is only a leaf gets a root, with that leaf on both sides."""
    if len(tree.features):
        return tree
    zero = np.zeros(1, int)
    targets = np.ravel(tree.targets)[0]
    return Tree(zero, zero, zero, ~zero, ~(zero + 1), tree.leaves[[0, 0]], targets)


def _without_categories(xp: Operations, x: Array, trees: list[Tree]) -> tuple[Array, list[Tree]]:
    """Each set of categories becomes a column that is 0 inside the set, and 1 outside.

    ONNX has nodes for sets, but ONNX Runtime copies their subtrees once for every member.
    """
    sets: dict[int, dict[tuple[int, ...], int]] = {}
    for tree in trees:
        for node, codes in tree.categories.items():
            sets.setdefault(tree.features[node], {})[tuple(codes)] = 0
    columns, width = [x], x.shape[1]
    for feature, places in sets.items():
        top = max(max(codes, default=0) for codes in places) + 1
        outside = np.ones((top + 2, len(places)), np.uint8)  # a gap first, other codes last
        for place, members in enumerate(places):
            outside[np.array(members, int) + 1, place], places[members] = 0, width + place
        columns.append(xp.lookup(outside, x[:, feature].clip(-1, top).astype(np.int64) + 1))
        width += len(places)

    def plain(tree: Tree) -> Tree:
        features, thresholds = tree.features.copy(), tree.thresholds.copy()
        for node, codes in tree.categories.items():
            features[node], thresholds[node] = sets[tree.features[node]][tuple(codes)], 0.5
        return replace(tree, features=features, thresholds=thresholds)

    return xp.hstack(columns), [plain(tree) if tree.categories else tree for tree in trees]


def _groups(trees: list[Tree]) -> Iterator[list[Tree]]:
    group: list[Tree] = []
    leaves = values = 0
    for tree in trees:
        group.append(tree)
        leaves += len(tree.leaves)
        values += tree.leaves.shape[1] if tree.leaves.ndim == 2 else 0
        if leaves >= _LEAVES_PER_NODE or values >= _VALUES_PER_ROW:
            yield group
            group, leaves, values = [], 0, 0
    if group:
        yield group


def _sums(xp: Operations, x: Array, trees: list[Tree], scores: int) -> Array:
    leaves = np.concatenate([tree.leaves for tree in trees], dtype=np.float64)
    if leaves.ndim == 1:
        targets = np.concatenate([np.broadcast_to(t.targets, len(t.leaves)) for t in trees])
        return _node(xp, x, trees, leaves, targets, scores)
    # ONNX's leaves hold one number, so each names its row of a table. Many have equal rows.
    as_bytes = np.ascontiguousarray(leaves).view(f"V{leaves[0].nbytes}").ravel()
    _, distinct, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
    owners = np.repeat(np.arange(len(trees)), [len(tree.leaves) for tree in trees])
    reached = _node(xp, x, trees, rows.astype(np.float64), owners, len(trees))
    return xp.lookup(leaves[distinct], reached.astype(np.int64)).sum(axis=1)


def _node(
    xp: Operations, x: Array, trees: list[Tree], leaves: np.ndarray, targets: np.ndarray, width: int
) -> Array:
    sizes = np.array([(len(tree.features), len(tree.leaves)) for tree in trees])
    starts = np.cumsum(sizes, axis=0) - sizes
    first_node, first_leaf = np.repeat(starts, sizes[:, 0], axis=0).T

    def joined(name: str, dtype: type = np.int64) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

    branches = {}
    for side, children in (("true", joined("left")), ("false", joined("right"))):
        places = np.where(children < 0, ~children + first_leaf, children + first_node)
        branches[f"nodes_{side}nodeids"] = places.tolist()
        branches[f"nodes_{side}leafs"] = (children < 0).astype(int).tolist()
    return xp.node(
        "TreeEnsemble",
        [x],
        np.zeros((len(x), width)),
        n_targets=width,
        tree_roots=starts[:, 0].tolist(),
        nodes_featureids=joined("features").tolist(),
        nodes_splits=joined("thresholds", np.float64),
        nodes_modes=np.full(len(first_node), _AT_MOST, np.uint8),
        nodes_missing_value_tracks_true=joined("gaps_go_left").tolist(),
        leaf_weights=leaves,
        leaf_targetids=targets.tolist(),
        **branches,
    )
