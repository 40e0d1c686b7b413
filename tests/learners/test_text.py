"""The members that read the terms of texts."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from metacleo import load_model
from metacleo.columns.text import text_column
from metacleo.columns.text.terms import FIRST_RUN, terms_of
from metacleo.columns.text.text_column import Corpus, TextColumn
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.graph.operations import NUMPY
from metacleo.learners.text import term_weights
from metacleo.learners.text.term_weights import TermWeights
from tests.samples import customers, fitted, recipe_of, reviews

READERS = ["text_svm", ("lightgbm", "worded")]


def column_of(texts):
    return TextColumn(Corpus(texts), np.arange(len(texts)))


@pytest.mark.parametrize("text", ["the cat, the cat and the hat!", "été à l'eau", "a", ""])
def test_terms_are_counted_as_scikit_learn_does(text):
    terms = terms_of(["before it", text, "after"])
    own, are_words = terms.texts == 1, terms.buckets < FIRST_RUN
    words = CountVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2)).build_analyzer()
    runs = CountVectorizer(analyzer="char", ngram_range=(2, 4)).build_analyzer()
    assert sorted(terms.counts[own & are_words]) == sorted(Counter(words(text)).values())
    assert sorted(terms.counts[own & ~are_words]) == sorted(Counter(runs(f" {text} ")).values())


def test_the_buckets_that_stored_models_rest_on_stay():
    assert terms_of(["a 好"]).buckets.tolist() == [
        96207,
        256624,
        493498,
        571003,
        699973,
        717435,
        717537,
        764482,
        770653,
        825252,
        850194,
        944022,
    ]


def test_auto_learns_from_more_words_than_topics_hold():
    (X, y), (new, truth) = reviews(), reviews(seed=1)
    fit, model = fitted(X, y, time_budget=20, n_jobs=1)
    assert any(member.reads_text for member in model.ensemble_.recipe.members)
    assert model.score(new, truth) > 0.9
    assert fitted(X, y, recipe_of("logistic_regression"))[1].score(new, truth) < 0.8
    assert next(iter(fit.diagnostics.importances())) == "review"


def test_a_table_without_text_gets_no_such_member():
    fit, _ = fitted(*customers(), time_budget=5)
    assert not any(m.reads_text for r in fit.diagnostics.recipes.values() for m in r.members)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_the_graph_agrees(reader, classes):
    (X, y), (new, _) = reviews(300, classes=classes), reviews(50, 1)
    X, new = (rows.assign(title="on " + rows.review.str[:14]) for rows in (X, new))
    new.loc[:4, "review"] = [None, "", "\ud7ff\0?", "很好 " * 900, "x" * 3000]
    diagnostics = fitted(X, y, recipe_of(reader))[0].diagnostics
    ensemble, task = diagnostics.fold_ensemble, diagnostics.task
    assert list(task.table.texts) == ["review", "title"]
    predictor = compile_predictor(task.schema, task.target.names, ensemble)
    expected = ensemble.forward(NUMPY, task.schema.parse(new))
    np.testing.assert_allclose(predictor.answers(new).probabilities, expected, atol=1e-6)
    np.testing.assert_allclose(predictor.answers(new[:1]).probabilities, expected[:1], atol=1e-6)


@pytest.mark.parametrize("reader", READERS)
def test_importances_see_the_terms_and_a_saved_model_answers_alike(reader, tmp_path):
    X, y = reviews()
    fit, model = fitted(X, y, recipe_of(reader))
    assert fit.diagnostics.importances()["review"] > 0.3
    assert fit.winner.predictor.norms["review"].importance > 0.7
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_no_text_is_scored_by_its_own_label():
    X, y = reviews(500)
    noise = pd.Series(np.random.default_rng(0).permutation(y))
    X["signal"] = noise + np.random.default_rng(1).normal(0, 0.4, len(y))
    assert 0.8 < fitted(X, noise, recipe_of(READERS[1]))[1].score_ < 0.93  # at best 0.89


def test_a_fold_knows_only_the_terms_of_its_training_rows():
    diagnostics = fitted(*reviews(300), recipe_of("text_svm"))[0].diagnostics
    column = diagnostics.task.table.texts["review"]
    training = np.delete(column.rows, diagnostics.fold_rows)
    rows = Counter(terms_of([column.corpus.texts[place] for place in training]).buckets.tolist())
    known = diagnostics.fold_ensemble.models[0][0].handle.load().scores.tf_idf.columns["review"]
    assert set(known.buckets) == {bucket for bucket, count in rows.items() if count >= 5}


def test_a_place_that_rare_words_share_has_five_rows():
    column = column_of(reviews(60)[0].review.tolist())
    weights = TermWeights.learn(column, 5, 10_000, keeps_rare=True)
    rows = (weights.matrix(column).toarray() > 0).sum(axis=0)
    shared = slice(1 + len(weights.buckets), None)
    assert (weights.idf[shared] > 0).any() and (weights.idf[shared] == 0).any()
    assert rows[weights.idf > 0].min() >= 5


@pytest.mark.parametrize("reader", READERS)
def test_much_text_is_counted_in_batches_and_then_sampled(reader, monkeypatch):
    (X, y), (new, truth) = reviews(), reviews(seed=1)
    whole = fitted(X, y, recipe_of(reader))[1]
    monkeypatch.setattr(text_column, "_MOST_CHARACTERS_KEPT", 0)
    monkeypatch.setattr(text_column, "_CHARACTERS_AT_ONCE", 5_000)
    batched = fitted(X, y, recipe_of(reader))[1]
    np.testing.assert_allclose(batched.predict_proba(new), whole.predict_proba(new), atol=1e-9)
    monkeypatch.setattr(term_weights, "_MOST_CHARACTERS", 30_000)
    assert 0.65 < fitted(X, y, recipe_of(reader))[1].score(new, truth) < whole.score(new, truth)


def test_they_are_refined_within_a_latency():
    _, model = fitted(*reviews(), recipe_of(*READERS), refine_trials=4, max_latency_ms=1000)
    assert any("ran 4 of 4" in told["message"] for told in model.warnings_)
    assert any(member.reads_text for member in model.ensemble_.recipe.members)
    assert model.score(*reviews(seed=2)) > 0.9
