"""Fitted trees. Their library predicts during a fit, and they become arrays for the graph."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from metacleo.graph.operations import Array, Operations, softmax
from metacleo.graph.trees import ObliviousTrees, Sums, Tree, Trees


def answers_of(scores: np.ndarray, of_amounts: bool) -> np.ndarray:
    """From a booster's raw scores."""
    return scores[:, None] if of_amounts else softmax(scores)


@dataclass
class _TreeModel:
    native: Any
    of_amounts: bool = False

    def forward(self, xp: Operations, X: Array) -> Array:
        return xp.trees(self, X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.native.predict(X)[:, None] if self.of_amounts else self.native.predict_proba(X)

    @property
    def _sums(self) -> Sums:
        return "amounts" if self.of_amounts else "logits"


class Forest(_TreeModel):
    """scikit-learn's forests, and its single tree."""

    @property
    def nodes(self) -> int:
        return sum(tree.node_count for tree in self._trees())

    @property
    def nbytes(self) -> int:
        return sum(tree.value.nbytes + 64 * tree.node_count for tree in self._trees())

    def trees(self) -> Trees:
        grown = self._trees()
        shares = [tree.value[:, 0] / len(grown) for tree in grown]
        if (classes := shares[0].shape[1]) <= 2:
            trees = [_sklearn_tree(t, s[:, -1]) for t, s in zip(grown, shares, strict=True)]
            return Trees(trees, np.zeros(1), "amounts" if self.of_amounts else "probabilities")
        trees = list(map(_sklearn_tree, grown, shares, strict=True))
        return Trees(trees, np.zeros(classes), "probabilities")

    def _trees(self) -> list[Any]:
        return [one.tree_ for one in getattr(self.native, "estimators_", [self.native])]


class AdaBoost(_TreeModel):
    def trees(self) -> Trees:
        """SAMME: each tree gives its weight to one class. A softmax ignores the rest."""
        weights, classes = self.native.estimator_weights_, self.native.n_classes_
        weights = weights / weights.sum() * classes / (classes - 1) ** 2
        grown = [one.tree_ for one in self.native.estimators_]
        trees = [
            _sklearn_tree(tree, np.full(tree.node_count, weight), tree.value[:, 0].argmax(axis=1))
            for tree, weight in zip(grown, weights, strict=False)  # it may have stopped early
        ]
        return Trees(trees, np.zeros(classes))


def _sklearn_tree(tree: Any, values: np.ndarray, targets: np.ndarray | int = 0) -> Tree:
    left, right = tree.children_left, tree.children_right
    splits = tree.feature, tree.threshold, tree.missing_go_to_left
    return Tree.of_nodes(left < 0, *splits, left, right, values, targets)


class HistogramBoosting(_TreeModel):
    def trees(self) -> Trees:
        """scikit-learn has no public way to these trees."""
        fields = ("feature_idx", "num_threshold", "missing_go_to_left", "left", "right", "value")
        trees = [
            Tree.of_nodes(tree.nodes["is_leaf"] > 0, *(tree.nodes[f] for f in fields), score)  # type: ignore[call-arg]
            for of_round in self.native._predictors
            for score, tree in enumerate(of_round)
        ]
        return Trees(trees, self.native._baseline_prediction.ravel())


class LightGBM(_TreeModel):
    @property
    def nodes(self) -> int:
        return 2 * int(self.native.feature_importance("split", -1).sum()) + self.native.num_trees()

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return answers_of(self.native.predict(X, raw_score=True, num_threads=1), self.of_amounts)

    def trees(self) -> Trees:
        """From its text format, which is several times quicker to get than its JSON."""
        scores = self.native.num_model_per_iteration()
        blocks = self.native.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]
        trees = [_lightgbm_tree(block, place % scores) for place, block in enumerate(blocks)]
        return Trees(trees, np.zeros(scores), self._sums)


def _lightgbm_tree(block: str, score: int) -> Tree:
    lines = dict(line.split("=") for line in block.splitlines() if "=" in line)

    def values(name: str, dtype: type = int) -> np.ndarray:
        return np.array(lines[name].split(), dtype)

    # Bit 0 marks categories and bit 1 sends gaps left. Unless bit 3 is set, a gap is a zero.
    types, thresholds = values("decision_type"), values("threshold", float)
    gaps_go_left = np.where(types & 8, types & 2 > 0, thresholds >= 0)
    categories = {}
    if len(nodes := np.flatnonzero(types & 1)):
        starts, words = values("cat_boundaries"), values("cat_threshold").astype("<u4")
        for node, place in zip(nodes.tolist(), thresholds[nodes].astype(int), strict=True):
            bits = words[starts[place] : starts[place + 1]].view(np.uint8)
            categories[node] = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
    children = values("left_child"), values("right_child")
    leaves = values("leaf_value", float)
    return Tree(
        values("split_feature"), thresholds, gaps_go_left, *children, leaves, score, categories
    )


class CatBoost(_TreeModel):
    @property
    def nodes(self) -> int:
        return 2 * int(self.native.get_tree_leaf_counts().sum())

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return answers_of(self.native.predict(X, "RawFormulaVal", thread_count=1), self.of_amounts)

    def trees(self) -> ObliviousTrees:
        with TemporaryDirectory() as folder:
            self.native.save_model(path := str(Path(folder, "model.json")), format="json")
            model = json.loads(Path(path).read_bytes())
        (scale, start), grown = model["scale_and_bias"], model["oblivious_trees"]
        splits = [tree["splits"] or [] for tree in grown]
        leaves = [
            scale * np.reshape(tree["leaf_values"], (2 ** len(levels), -1))
            for tree, levels in zip(grown, splits, strict=True)
        ]
        return ObliviousTrees(
            [[split["float_feature_index"] for split in levels] for levels in splits],
            [[split["border"] for split in levels] for levels in splits],
            leaves,
            np.broadcast_to(np.array(start or 0, float), leaves[0].shape[1]),
            self._sums,
        )
