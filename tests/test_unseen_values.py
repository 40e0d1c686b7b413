"""What predicting says of categories that a model never saw, and of columns that went missing."""

import io
import json
import warnings
from copy import copy

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

from metacleo import MetaCLEOClassifier, MetaCLEOError, load_model
from metacleo.jobs.predict import predict
from tests.cli.commands import refusal, run
from tests.samples import fitted, recipe_of
from tests.servers import serving


def people(rows, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "noise": random.choice(["p", "q", "r"], rows),
            "income": random.normal(size=rows),
            "area": random.choice(["u", "v"], rows),
            "cover": random.choice(["None", "Basic", "Full", ""], rows),
            "code": random.choice(["042", "0042", "V10"], rows),
            "sparse": np.where(random.random(rows) < 0.8, np.nan, random.normal(size=rows)),
        }
    )
    signal = X.income + 2 * (X.area == "u") + 2 * (X.cover == "None") + 2 * (X.code == "042")
    return X, signal + 3 * X["sparse"].notna() + random.normal(0, 0.3, rows) > 2.7


@pytest.fixture(scope="module")
def model():
    return MetaCLEOClassifier(time_budget=5, n_jobs=1).fit(*people(800))


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("unseen") / "model")
    return str(path)


@pytest.fixture
def written(tmp_path):
    def write(frame):
        frame.to_csv(tmp_path / "new.csv", index=False)
        return tmp_path / "new.csv"

    return write


def test_known_values_pass_in_silence(model, folder, written):
    X = people(300, 1)[0]
    with warnings.catch_warnings(action="error"):
        model.predict(X)
        predict(folder, written(X))


def test_unseen_categories_are_counted_and_named(model, folder, written):
    X = people(100, 1)[0]
    X.loc[:6, "area"] = ["w"] * 4 + ["\x1b[2J"] * 2 + [None]
    told = r"'area', 6 of 100 rows .* 1 of 100 rows have no value.* 'w' \(4\), '.x1b\[2J' \(2\)"
    for door in (model.predict, model.predict_proba, lambda X: predict(folder, written(X))):
        with pytest.warns(UserWarning, match=told) as caught:
            door(X)
        assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match=r"1 of 1 rows.*'w'"):
        model.predict(X[:1])
    result = run("predict", folder, written(X))
    assert "'w' (4)" in result.stderr and len(pd.read_csv(io.StringIO(result.stdout))) == 100


@pytest.mark.parametrize("change", [{"area": "urban"}, {"area": None}, {"income": None}], ids=str)
def test_a_lost_column_stops_the_command_and_the_estimator(model, folder, written, change):
    X, (name,) = people(100, 1)[0].assign(**change), change
    output = written(X).with_name("scores.csv")
    message = refusal("predict", folder, written(X), "--output", output)
    assert f"{name!r}, 100 of 100" in message and "--allow-unseen" in message
    assert not output.exists()
    result = run("predict", folder, written(X), "--allow-unseen")
    assert result.exit_code == 0 and repr(name) in result.stderr
    with pytest.raises(MetaCLEOError, match=f"{name!r}, 100 of 100.*allow_unseen=True"):
        model.predict_proba(X)
    with pytest.warns(UserWarning, match=repr(name)):
        assert len(copy(model).set_params(allow_unseen=True).predict(X)) == 100


@pytest.mark.filterwarnings("ignore")
def test_a_model_fitted_with_allow_unseen_never_stops(tmp_path, written):
    model = MetaCLEOClassifier(time_budget=2, top_h=1, allow_unseen=True).fit(*people(300))
    model.save(folder := str(tmp_path / "model"))
    lost = people(100, 1)[0].assign(area="w", income=None)
    assert len(predict(folder, written(lost))) == 100
    assert len(load_model(folder).predict(lost)) == 100
    assert len(mlflow.pyfunc.load_model(folder).predict(lost)) == 100
    with pytest.raises(MetaCLEOError, match="'area'"):
        model.set_params(allow_unseen=False).predict(lost)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("rows", "change"),
    [(1, {"area": "w"}), (8, {"area": "w"}), (500, {"noise": "w"}), (500, {"sparse": None})],
)
def test_few_rows_an_idle_column_and_usual_gaps_stop_nothing(folder, written, rows, change):
    assert len(predict(folder, written(people(rows, 1)[0].assign(**change)))) == rows


def test_the_whole_file_counts_and_no_part_alone(folder, written, monkeypatch):
    monkeypatch.setattr("metacleo.sources.streaming.batches._PART_BYTES", 5000)
    X = people(1000, 1)[0].astype(object)
    X.loc[:299, "area"] = "w"
    with pytest.warns(UserWarning, match="300 of 1,000"):
        predict(folder, written(X))
    X.loc[:699, "area"] = "w"
    with pytest.raises(MetaCLEOError, match="700 of 1,000"):
        predict(folder, written(X))


@pytest.mark.filterwarnings("ignore")
def test_categories_that_are_mostly_rare_may_be_mostly_new(tmp_path, written):
    def shops(seed):
        random = np.random.default_rng(seed)
        rare = [f"s{seed}x{number}" for number in random.integers(150, size=400)]
        shop = np.where(random.random(400) < 0.3, "main", rare)
        return pd.DataFrame({"shop": shop, "x": random.normal(size=400)}), shop == "main"

    for stored_rows in (False, True):
        options = {"column_kinds": {"shop": "category"}, "trust": ["shop"], "time_budget": 3}
        model = MetaCLEOClassifier(stored_rows=stored_rows, **options).fit(*shops(0))
        model.save(folder := tmp_path / str(stored_rows))
        if stored_rows:  # it knows the rare ones by name, and met few new ones
            with pytest.raises(MetaCLEOError, match="'shop'"):
                predict(str(folder), written(shops(1)[0]))
        else:
            assert len(predict(str(folder), written(shops(1)[0]))) == 400


@pytest.mark.filterwarnings("ignore")
def test_the_important_column_of_a_wide_table_is_found(tmp_path, written):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(500, 60))).add_prefix("x")
    y = X.x50 + random.normal(0, 0.5, 500) > 0
    MetaCLEOClassifier(time_budget=3).fit(X, y).save(folder := str(tmp_path / "model"))
    predict(folder, written(X.assign(x3=None)))
    with pytest.raises(MetaCLEOError, match="'x50'"):
        predict(folder, written(X.assign(x50=None)))


def test_a_server_answers_csv_as_json_and_stops_at_a_lost_column(model, folder):
    X = people(200, 1)[0]
    with serving("models", "serve", "-m", folder, "--env-manager=local") as address:

        def ask(**body):
            with requests.Session() as session:
                session.trust_env = False
                return session.post(f"{address}/invocations", **body)

        def as_json(rows, **more):
            records = json.loads(rows.to_json(orient="records", double_precision=15))
            return ask(json={"dataframe_records": records, **more})

        def as_csv(rows):
            return ask(data=rows.to_csv(index=False), headers={"Content-Type": "text/csv"})

        for rows in (X, X[X.code != "V10"], X[X.cover == "None"][:1], X[X.code == "042"][:1]):
            for answer in (as_json(rows), as_csv(rows)):
                served = pd.DataFrame(answer.json()["predictions"]).probability_True
                np.testing.assert_allclose(served, model.predict_proba(rows)[:, 1], atol=1e-6)
        lost = X.assign(area="w")
        for answer in (as_json(lost), as_csv(lost)):
            assert answer.status_code == 400 and "allow_unseen" in answer.json()["message"]
        assert as_json(lost, params={"allow_unseen": True}).ok and as_csv(lost[:1]).ok


def test_mlflows_predict_reads_a_file_again_and_refuses_what_it_cannot(
    model, folder, written, monkeypatch, capsys
):
    from mlflow.pyfunc.scoring_server import _predict  # what `mlflow models predict` runs

    def through_stdin(rows):
        monkeypatch.setattr("sys.stdin", io.StringIO(rows.to_csv(index=False)))
        _predict(folder, None, None, "csv")

    X = people(50, 1)[0]
    _predict(folder, str(written(X)), None, "csv")
    served = pd.DataFrame(json.loads(capsys.readouterr().out)["predictions"]).probability_True
    np.testing.assert_allclose(served, model.predict_proba(X)[:, 1], atol=1e-6)
    through_stdin(X.assign(cover="Full"))
    with pytest.raises(mlflow.MlflowException, match=r"None and a blank.*'cover'"):
        through_stdin(X)
    with pytest.raises(mlflow.MlflowException, match=r"007.*'code'"):
        through_stdin(X.assign(cover="Full", code="042"))


def test_blanks_that_stand_for_a_word_count_as_missing():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"cover": random.choice(["None", "Basic", "Full"], 400, p=[0.6, 0.2, 0.2])})
    X["x"] = random.normal(size=400)
    model = MetaCLEOClassifier(time_budget=2, top_h=1).fit(X, (X.cover == "Full") ^ (X.x > 1.3))
    with warnings.catch_warnings(action="error"):
        as_pandas_reads_it = X.assign(cover=X.cover.where(X.cover != "None"))
        np.testing.assert_array_equal(model.predict(as_pandas_reads_it), model.predict(X))
        model.predict(X.assign(cover="None"))
    with pytest.raises(MetaCLEOError, match="'cover', 400 of 400 rows have no value"):
        model.predict(X.assign(cover=None))


def test_dots_in_a_served_csv_mark_thousands_if_they_did_in_training(tmp_path, monkeypatch):
    from mlflow.pyfunc.scoring_server import _predict, invocations

    amounts = np.random.default_rng(0).integers(1000, 9000, 200)
    X = pd.DataFrame({"amount": [f"{amount:,}".replace(",", ".") for amount in amounts]})
    options = {"column_kinds": {"amount": "number:comma"}, "trust": ["amount"], "top_h": 1}
    model = MetaCLEOClassifier(time_budget=2, **options).fit(X, amounts > 5000)
    model.save(folder := str(tmp_path / "model"))
    served, body = mlflow.pyfunc.load_model(folder), "amount\n1.200\n8.800\n"
    answer = invocations(body, "text/csv", served, served.metadata.get_input_schema())
    predictions = json.loads(answer.response)["predictions"]
    assert [row["prediction"] for row in predictions] == [False, True]
    monkeypatch.setattr("sys.stdin", io.StringIO(body))
    with pytest.raises(mlflow.MlflowException, match=r"1234.*'amount'"):
        _predict(folder, None, None, "csv")


def test_as_many_rare_categories_as_in_validation_pass_in_silence():
    def shops(seed, rare_share):
        random = np.random.default_rng(seed)
        shop = random.choice(["a", "b", "c"], 600).astype(object)
        shop[: int(600 * rare_share)] = [f"s{seed}x{row}" for row in range(int(600 * rare_share))]
        return pd.DataFrame({"shop": shop, "x": random.normal(size=600)})

    X, kinds = shops(0, 0.1), {"shop": "category"}
    y = (X.shop == "a") ^ (X.x > 1)
    model = fitted(X, y, recipe_of("lightgbm"), column_kinds=kinds, time=None)[1]
    with warnings.catch_warnings(action="error"):
        model.predict(shops(1, 0.11))
        model.predict(shops(1, 0.11)[:1])
    with pytest.warns(UserWarning, match="'shop', 180 of 600 rows"):
        model.predict(shops(1, 0.3))
