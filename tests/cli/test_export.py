import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metacleo import load_model
from metacleo.learners.catalogue import LEARNERS
from tests.cli.commands import refusal, run
from tests.formats.unpacking import unpack
from tests.samples import customers, fitted, recipe_of
from tests.stores import work_in


def table(rows, seed):
    X, y = customers(rows, seed)
    rng = np.random.default_rng(seed)
    X["joined"] += pd.to_timedelta(rng.integers(0, 86400, rows), "s")
    X["0"] = rng.choice(
        ["Émile", "McCoy", "1.0", "007", "$5", "NA", "rare"], rows, p=[0.165] * 6 + [0.01]
    )
    return X.assign(member=rng.random(rows) < 0.5), y


def inputs(session, frame):
    def column(one):
        values = frame[one.name]
        if one.type == "tensor(double)":
            return values.to_numpy(float)
        return values.astype("str").fillna("").to_numpy(object)

    return {one.name: column(one)[:, None] for one in session.get_inputs()}


def exported(model, folder):
    model.save(folder / "model")
    result = run("export", folder / "model", folder / "model.onnx")
    assert result.exit_code == 0, result.stderr
    return onnxruntime.InferenceSession(folder / "model.onnx"), result.stdout


def check(session, model, new):
    predicted, probabilities = session.run(["prediction", "probabilities"], inputs(session, new))
    np.testing.assert_allclose(probabilities, model.predict_proba(new), atol=1e-6)
    assert predicted.tolist() == model.predict(new).tolist()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    _, model = fitted(*table(300, 0), recipe_of(*LEARNERS), cost_ratio=2, stored_rows=False)
    return exported(model, tmp_path_factory.mktemp("export"))[0], model


def test_it_has_one_input_per_column_and_the_models_answers(whole):
    session, model = whole
    assert [(one.name, one.type[7:-1], one.shape) for one in session.get_inputs()] == [
        (name, "double" if kind == "number" else "string", [None, 1])
        for name, kind in model.kinds_.items()
    ]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["leaves", "stays"]
    new = table(200, 1)[0]
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.1)
    new.loc[:5, "plan"] = ["never seen", " BASIC ", "N/A", "   ", "Plus", "null"]
    new.loc[:3, "0"] = ["ÉMILE", "mccoy", "1", "7"]
    new.loc[0, "income"] = np.inf
    check(session, model, new)
    check(session, model, new[3:4])


@given(st.datetimes(pd.Timestamp("1900-01-01"), pd.Timestamp("2200-01-01")))
def test_dates_in_every_documented_form(whole, moment):
    forms = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f"]
    check(*whole, table(5, 2)[0].assign(joined=[*map(moment.strftime, forms), ""]))


@pytest.mark.parametrize("text", ["31/01/2024", "2023-02-29", "2024-01-31T10:00:00+02:00"])
def test_any_other_date_is_an_error_that_names_the_column(whole, text):
    with pytest.raises(Exception, match="joined must be a date"):
        whole[0].run(None, inputs(whole[0], table(2, 2)[0].assign(joined=["2024-01-31", text])))


def test_an_array_with_whole_labels_and_a_lookup(tmp_path):
    rng = np.random.default_rng(0)
    X, y, rows = rng.normal(size=(150, 3)), rng.integers(3, size=150) * 2, np.r_[:150, :30]
    _, model = fitted(X[rows], y[rows], recipe_of("extra_trees", "mlp"))
    session, said = exported(model, tmp_path)
    assert "lookup of copied rows is left out" in said
    check(session, model, pd.DataFrame(rng.normal(size=(20, 3)), columns=list("012")))


def test_a_model_of_format_1_is_exported(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    unpack(tmp_path)
    assert "holds rows" in run("export", "saved-fit", "old.onnx").stdout
    new = pd.read_csv("tables/saved-new.csv")
    check(onnxruntime.InferenceSession("old.onnx"), load_model("saved-fit"), new)


@pytest.mark.parametrize("name", ["remark", "prediction"])
def test_a_column_that_the_file_cannot_take_is_named(tmp_path, name):
    X, y = customers(100)
    X[name] = X.town + " pays for " + X.age.astype(str) if name == "remark" else X.age**2
    fitted(X, y, recipe_of("lda"))[1].save(tmp_path / "model")
    assert repr(name) in refusal("export", tmp_path / "model", tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()


def test_units_levels_zones_lists_and_exact_spellings_are_exported(tmp_path):
    X, y = customers(150)
    rng = np.random.default_rng(0)
    plain = X.assign(
        gene=rng.choice(["AA", "Aa", "aa"], 150),
        size=pd.Categorical(rng.choice(["S", "M", "L", None], 150), ["S", "M", "L"], ordered=True),
        place=list(rng.normal(size=(150, 3))),
    )
    X = plain.assign(age=X.age.astype(str) + " years", joined=X.joined.dt.tz_localize("Asia/Tokyo"))
    _, model = fitted(X, y, recipe_of("lda"))
    session = exported(model, tmp_path)[0]
    assert json.loads(session.get_modelmeta().custom_metadata_map["units"]) == {"age": "year"}
    given = inputs(session, plain.assign(place=0)) | {"place": np.stack(plain.place)}
    [probabilities] = session.run(["probabilities"], given)
    np.testing.assert_allclose(probabilities, model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    "values",
    [
        [f"{'abcd'[row % 4]};{'vwxyz'[row % 5]}" for row in range(100)],
        [[row / 7] * (1 + row % 3) for row in range(100)],
        pd.Categorical.from_codes([0, 1] * 49 + [2, 2], ["S", "M", "L"], ordered=True),
    ],
)
def test_lists_of_any_length_and_rare_levels_are_refused_by_name(tmp_path, values):
    X, y = customers(100)
    fitted(X.assign(odd=values), y, recipe_of("lda"))[1].save(tmp_path / "model")
    assert "'odd'" in refusal("export", tmp_path / "model", tmp_path / "model.onnx")
