"""A table saved in another ordinary way gives the clean file's result, whatever the command."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from tests.cli.commands import run
from tests.samples import customers


def churn():
    X, y = customers(90)
    return X.assign(income=X.income.round(2), plan=X.plan.fillna("None"), label=y)


def wines():
    frame = load_wine(as_frame=True).frame
    return frame.iloc[::2, [0, 1, 6, 9, 12]].assign(label=frame.target)


def tickets():
    rng = np.random.default_rng(0)
    late = rng.random(90) < 0.5
    return pd.DataFrame(
        {
            "branch": rng.choice(["007", "012", "130"], 90),
            "city": rng.choice(["Zürich", "Besançon", "Málaga, ES"], 90),
            "urgent": late ^ (rng.random(90) < 0.3),
            "hours": (rng.gamma(2, 3, 90) + 4 * late).round(1),
            "label": np.where(late, "late", "on time"),
        }
    )


def save_european(frame, path):
    frame.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False, encoding="cp1252")


def save_unicode_text(frame, path):
    frame.to_csv(
        path, sep="\t", lineterminator="\r\n", na_rep="N/A", index=False, encoding="utf-16"
    )


def save_with_a_title(frame, path):
    padded = frame.assign(**{"": None}).to_csv(index=False, date_format="%d %b %Y").splitlines()
    empty = "," * frame.shape[1]
    lines = ["Monthly export" + empty, empty, *padded[:20], empty, *padded[20:], ""]
    path.write_text("\n".join(lines), encoding="utf-8-sig")


def save_sorted_and_packed(frame, path):
    frame.sort_values("label").to_csv(path, sep="|", index=False, compression="gzip")


def save_workbook(frame, path):
    with path.open("wb") as file:
        frame.to_excel(file, index=False, startrow=2, engine="openpyxl")


def save_json_lines(frame, path):
    frame.to_json(path, orient="records", lines=True, date_format="iso")


SAVERS = [
    save_european,
    save_unicode_text,
    save_with_a_title,
    save_sorted_and_packed,
    save_workbook,
    save_json_lines,
]


def answer(*words):
    result = run(*words)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("table", [churn, wines, tickets])
def test_every_resaving_gives_the_clean_result(table, store, tmp_path):
    def results(path, model_uri=None):
        options = ("--target", "label", "--json")
        suggestion = json.loads(answer("suggest", path, *options, "--time-budget", 5))
        profile = json.loads(answer("profile", path, *options))
        output = answer("predict", model_uri or suggestion["model_uri"], path)
        said = pd.read_csv(io.StringIO(output))
        return suggestion["model_uri"], {
            "suggest": [suggestion[key] for key in ("score", "interval", "recipe", "column_kinds")],
            "profile": [profile[key] for key in ("meta_features", "complexity")],
            "predict": np.sort(said.iloc[:, 1:], axis=0).ravel().tolist(),
            "classes": sorted(said.prediction),
        }

    table().to_csv(tmp_path / "clean.csv", index=False)
    model_uri, clean = results(tmp_path / "clean.csv")
    clean["predict"] = pytest.approx(clean["predict"], abs=1e-7)  # some steps are single precision
    for save in SAVERS:
        save(table(), tmp_path / "export.dat")
        assert results(tmp_path / "export.dat", model_uri)[1] == clean, save.__name__
