import csv
import io

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from metacleo.errors import MetaCLEOError
from metacleo.sources.reading import read_table
from metacleo.sources.writing import write_table, write_text


def test_formulas_stay_text_and_numbers_stay_numbers():
    risky, harmless = ["=1+1", "@SUM(A1)", "-2+3", "\t=A1", "+A1"], ["-1", "+", "-0.5", "a=b"]
    stream = io.BytesIO()
    write_text([pd.DataFrame({"=name": pd.Categorical(risky + harmless), "n": -1})], stream)
    header, *rows = csv.reader(io.StringIO(stream.getvalue().decode()))
    assert header == ["'=name", "n"]
    assert rows == [[text, "-1"] for text in [f"'{text}" for text in risky] + harmless]


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.tsv", "a.parquet", "a.jsonl"])
def test_round_trip(tmp_path, name):
    frame = pd.DataFrame({"id": ["007", "9" * 20], "prediction": ["é", "b"], "p": [0.25, 0.5]})
    write_table([frame[:1], frame[1:]], tmp_path / name)
    assert_frame_equal(read_table(tmp_path / name), frame)


def test_an_unwritable_place_is_named(tmp_path):
    with pytest.raises(MetaCLEOError, match="Cannot write"):
        write_table([pd.DataFrame({"a": [1]})], tmp_path)
