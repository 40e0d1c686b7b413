"""What a file writes reaches the model, and comes back, unchanged."""

import io

import numpy as np
import pandas as pd
from click.testing import CliRunner

from metacleo.cli import main
from tests.cli.commands import answer, run


def test_codes_and_labels_keep_their_text_from_fit_to_prediction(store, tmp_path):
    labels = {"2.5": "1.1", "2.50": "1.10", "3.0": "1.2"}
    sizes = np.random.default_rng(0).choice(list(labels), 90)
    table = pd.DataFrame({"size": sizes, "n": np.arange(90) % 7, "release": map(labels.get, sizes)})
    table.to_csv(path := tmp_path / "parts.csv", index=False)
    options = ("--column-kinds", "size=category", "--trust", "size", "--time-budget", 5)
    model_uri = answer("suggest", path, "--target", "release", *options)["model_uri"]

    words = ["predict", model_uri, "-", "--keep", "size"]
    output = CliRunner().invoke(main, words, input="size,n\n2.50,1\n3.0,2\n").stdout
    found = pd.read_csv(io.StringIO(output), dtype=str)[["size", "prediction"]]
    assert found.to_numpy().tolist() == [["2.50", "1.10"], ["3.0", "1.2"]]


def test_a_guess_about_the_file_is_shown(tmp_path):
    (path := tmp_path / "bare.csv").write_text("".join(f"{n % 7}.5,{n % 2}\n" for n in range(40)))
    result = run("profile", path, "--target", "1")
    assert result.exit_code == 0
    assert f"! {path}: The first row is read as values" in result.stderr
