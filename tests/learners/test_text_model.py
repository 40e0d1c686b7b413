"""`text_model`, with a tiny encoder that knows which of its words mean the same."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from metacleo import MetaCLEOClassifier, load_model
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.errors import MetaCLEOError
from metacleo.graph.operations import NUMPY
from metacleo.jobs.retrain import retrain
from metacleo.learners.text.text_model import open_text_model, with_vectors
from metacleo.options import no_progress
from tests.cli.commands import answer
from tests.samples import customers, fitted, recipe_of
from tests.stores import store  # noqa: F401

rng = np.random.default_rng(0)
WORDS = np.array(sorted({"".join(word) for word in rng.choice(list("abcdefghij"), (2000, 7))}))
MEANINGS = rng.integers(2, size=len(WORDS))
VECTORS = np.float32(np.c_[np.r_[0, 2 * MEANINGS - 1], rng.normal(size=(len(WORDS) + 1, 3))])


def remarks(rows, seed):
    """New rows have few words of the old ones."""
    words = np.random.default_rng(seed).integers(len(WORDS), size=(rows, 5))
    X = pd.DataFrame({"remark": [" ".join(row) for row in WORDS[words]]})
    return X, pd.Series(MEANINGS[words].sum(axis=1) > 2, name="label")


def write_encoder(folder, takes="input_ids"):
    (folder / "onnx").mkdir(parents=True)
    vocabulary = {word: place for place, word in enumerate(["?", *WORDS.tolist()])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", takes], ["states"])],
        "encoder",
        [helper.make_tensor_value_info(takes, TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [None, None, 4])],
        [numpy_helper.from_array(VECTORS, "table")],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    onnx.save(model, folder / "onnx" / "model.onnx")
    return folder


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "encoder")


def test_a_vector_is_the_mean_of_the_first_tokens_at_unit_length(folder):
    texts = [f"{WORDS[0]} {WORDS[4]}", "", f"{WORDS[1]} " * 256 + WORDS[2]]
    expected = np.array([VECTORS[1] + VECTORS[5], np.zeros(4), VECTORS[2]])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True).clip(1e-9)
    np.testing.assert_allclose(open_text_model(folder).vectors(texts), expected, atol=1e-6)


def test_it_knows_words_that_the_table_lacks(folder):
    (X, y), new = remarks(300, 0), remarks(300, 1)
    model = MetaCLEOClassifier(text_model=folder, time_budget=10, n_jobs=1).fit(X, y)
    assert model.score(*new) > 0.9
    assert fitted(X, y, recipe_of("text_svm"))[1].score(*new) < 0.7


@pytest.mark.parametrize("reader", ["text_svm", ("lightgbm", "worded")])
def test_the_graph_agrees(folder, reader):
    (X, y), (new, _) = remarks(200, 0), remarks(40, 1)
    X, new = (rows.assign(title=rows.remark.str[8:] + " too") for rows in (X, new))
    new.loc[:2, "remark"] = [None, "很好", new.remark[3]]
    diagnostics = fitted(X, y, recipe_of(reader), text_model=folder)[0].diagnostics
    ensemble, task = diagnostics.fold_ensemble, diagnostics.task
    with ThreadPoolExecutor(1) as executor:
        table = with_vectors(task.schema.parse(new), task.encoder, executor, no_progress)
    predictor = compile_predictor(task.schema, task.target.names, ensemble, encoder=task.encoder)
    expected = ensemble.forward(NUMPY, table)
    np.testing.assert_allclose(predictor.answers(new).probabilities, expected, atol=1e-6)


def test_a_model_carries_its_encoder_and_is_retrained_with_it(store, folder):  # noqa: F811
    for name, (X, y) in {"old.csv": remarks(200, 0), "new.csv": remarks(200, 1)}.items():
        X.assign(label=y).to_csv(name, index=False)
    options = ["--text-model", folder, "--time-budget", 5, "--n-jobs", 1, "--max-latency-ms", 999]
    uri = answer("suggest", "old.csv", "--target", "label", *options)["model_uri"]
    shutil.rmtree(folder)
    assert load_model(uri).score(*remarks(200, 2)) > 0.85
    assert retrain(uri, "new.csv").model.score(*remarks(200, 2)) > 0.85


@pytest.mark.parametrize(("learner", "is_used"), [("text_svm", True), ("lda", False)])
def test_only_a_model_that_uses_it_holds_and_requires_it(folder, tmp_path, learner, is_used):
    _, model = fitted(*remarks(100, 0), recipe_of(learner), text_model=folder)
    model.save(saved := tmp_path / "model")
    checksums = json.loads((saved / "data" / "manifest.json").read_text())["sha256"]
    assert ("text_model.onnx" in checksums) == is_used
    assert ("tokenizers==" in (saved / "requirements.txt").read_text()) == is_used
    assert any(told["kind"] == "text_model" for told in model.warnings_) != is_used


def test_without_text_it_is_not_even_opened(tmp_path):
    _, model = fitted(*customers(), recipe_of("text_svm"), text_model=tmp_path / "absent")
    assert any("no column is text" in told["message"] for told in model.warnings_)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda folder: shutil.rmtree(folder / "onnx"), "must have .*model.onnx"),
        (lambda folder: Path(folder, "tokenizer.json").unlink(), "must have tokenizer.json"),
        (lambda folder: Path(folder, "tokenizer.json").write_text("["), "cannot be run"),
        (lambda folder: Path(folder, "onnx/model.onnx").write_text("?"), "cannot be run"),
        (lambda folder: shutil.rmtree(folder) or write_encoder(folder, "pixels"), "'pixels'"),
    ],
)
def test_a_bad_folder_is_named(folder, spoil, message):
    spoil(folder)
    with pytest.raises(MetaCLEOError, match=f"text_model .*encoder.*{message}"):
        fitted(*remarks(100, 0), text_model=folder)


@pytest.mark.parametrize("library", ["tokenizers", "huggingface_hub"])
def test_a_missing_library_names_the_extra(folder, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(MetaCLEOError, match=r"pip install '.\[text\]'"):
        open_text_model(folder if library == "tokenizers" else folder / "absent")
