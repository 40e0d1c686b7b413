"""A real sentence encoder from the hub."""

from itertools import product

import mlflow
import numpy as np
import pandas as pd
import pytest

from metacleo import MetaCLEOClassifier, MetaCLEOError

FRAMES = ["we saw a {} today", "is that your {} there", "my aunt has a {}", "what a fine {} it is"]
ANIMALS = ["dog", "cat", "horse", "cow", "sheep", "rabbit", "lion", "duck", "goat", "wolf"]
VEHICLES = ["car", "bus", "truck", "van", "bicycle", "tram", "taxi", "boat", "train", "jeep"]


def sentences(animals, vehicles):
    pairs = list(product(FRAMES, animals + vehicles))
    X = pd.DataFrame({"note": [frame.format(word) for frame, word in pairs]})
    return X, np.array([word in animals for _, word in pairs])


def test_minilm_tells_animals_from_vehicles_that_it_was_not_shown(tmp_path):
    model = MetaCLEOClassifier(text_model="Xenova/all-MiniLM-L6-v2", column_kinds={"note": "text"})
    try:
        model.fit(*sentences(ANIMALS, VEHICLES))
    except MetaCLEOError as error:
        if "cannot be downloaded" not in str(error):
            raise
        pytest.skip(str(error))  # the hub is not ours to test
    model.save(tmp_path / "model")
    new, truth = sentences(["zebra", "pig", "monkey"], ["motorbike", "minivan", "sedan"])
    assert model.score(new, truth) > 0.85
    served = mlflow.pyfunc.load_model(tmp_path / "model").predict(new[:3])
    np.testing.assert_allclose(served.iloc[:, 1:], model.predict_proba(new)[:3], atol=1e-6)
