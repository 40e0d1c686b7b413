import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.options import Options, checked_options
from tests.cli.commands import customers, refusal, run
from tests.stores import work_in

EXAMPLE = Path(__file__).parents[2] / "conf" / "options.yaml"


def parsed(*words, config=None):
    command = click.command()(estimator_options()(lambda **typed: chosen_options(typed, config)))
    return checked_options(CliRunner().invoke(command, words, standalone_mode=False).return_value)


def test_help_lists_every_option_and_loads_nothing_heavy():
    assert all(
        f"--{field.name.replace('_', '-')} " in run("suggest", "--help").stdout
        for field in fields(Options)
    )
    code = "import sys, metacleo.cli; print({'mlflow', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


def test_no_words_give_the_defaults():
    assert vars(parsed()) == vars(Options())


def test_typed_values_are_converted_and_win_over_the_file():
    words = ["--time-budget", "2.5", "--stored-rows", "--column-kinds", "a=b=text", "--drop", "x,y"]
    options = parsed(*words, config=EXAMPLE)
    assert (options.metric, options.time_budget) == ("balanced_accuracy", 2.5)
    assert (options.column_kinds, list(options.drop)) == ({"a=b": "text"}, ["x,y"])
    assert options.stored_rows
    assert not parsed(config=EXAMPLE).stored_rows


def test_names_in_a_config_file_stay_as_typed(tmp_path):
    config = tmp_path / "options.yaml"
    config.write_text("positive: no\ndrop: 007\ntop-h: 3\ngroup: null\n")
    options = parsed(config=config)
    assert (options.positive, list(options.drop)) == ("no", ["007"])
    assert (options.top_h, options.group) == (3, None)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["absent.csv"], "absent.csv"),
        (["empty.csv"], "empty"),
        (["table.csv"], "--target"),
        (["table.csv", "--target", "has lft"], "'has left'"),
        (["table.csv", "--target", "has left", "--weight", "ag"], "'age'"),
        (["table.csv", "--time-budget", "-1"], "time_budget"),
        (["table.csv", "--column-kinds", "age"], "COL=KIND"),
        (["table.csv", "--config", "absent.yaml"], "absent.yaml"),
        (["table.csv", "--config", "typo.yaml"], "'metric'"),
    ],
)
def test_a_mistake_is_one_message_and_makes_no_store(words, named, tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    customers().to_csv("table.csv", index=False)
    Path("empty.csv").touch()
    Path("typo.yaml").write_text("metrik: f1")
    assert named in refusal("suggest", *words)
    assert not Path("mlflow.db").exists()


def test_predict_in_the_wrong_folder_makes_no_store(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    assert "no MLflow store" in refusal("predict", "models:/m-0", "sklearn:iris")
    assert not Path("mlflow.db").exists()
