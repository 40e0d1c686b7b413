import json

import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine

from metacleo import complexity
from metacleo.cli import main


@pytest.fixture
def wine(tmp_path):
    frame = load_wine(as_frame=True).frame.assign(**{"[bold]lot": 1, "wine id": range(178)})
    frame.to_csv(tmp_path / "wine.csv", index=False)
    return frame, str(tmp_path / "wine.csv")


def run(*arguments):
    return CliRunner().invoke(main, ["profile", *arguments])


def test_json_holds_the_exact_measures_without_the_identifier(wine):
    frame, path = wine
    found = json.loads(run(path, "--target", "target", "--exact", "--json").stdout)
    expected = complexity(frame.drop(columns=["target", "wine id"]), frame["target"])
    assert found["complexity"] == pytest.approx(expected.to_dict())
    assert found["percentiles"].keys() == found["meanings"].keys() == found["complexity"].keys()
    assert found["meta_features"]["nr_inst"] == 178
    assert found["meta_features"]["num_to_cat"] is None
    assert [(entry["kind"], entry["column"]) for entry in found["warnings"]] == [
        ("identifier", "wine id")
    ]


def test_the_text_shows_every_part_and_names_stay_text(wine):
    text = run(wine[1]).stdout
    for part in ("178 rows", "[bold]lot", "mut_inf.mean", "predicted", "Hubs", "makes it hard"):
        assert part in text


def test_an_unknown_label_is_one_message(wine):
    result = run(wine[1], "--target", "targte")
    assert result.exit_code == 2
    assert "'target'" in result.stderr
    assert not result.stdout
