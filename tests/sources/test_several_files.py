import pandas as pd
import pytest

from metacleo import MetaCLEOError, read_table
from metacleo.errors import ReadingWarning
from metacleo.sources.places import check_destination
from tests.samples import examples_in
from tests.sources.spooling import whole


@pytest.fixture(autouse=True)
def months(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m2.csv").write_text("code,amount,day,y\n7,1,2024-02-01,a\n8,2,2024-02-02,b\n")
    (tmp_path / "m10.csv").write_text("y;Day;amount;code\na;13.10.2024;2,5;007\nb;14.10.2024;;9\n")


def test_each_file_is_read_in_its_own_way_and_matched_by_name():
    table = read_table("m*.csv")
    assert table.code.tolist() == ["7", "8", "007", "9"]
    assert table.amount.fillna(-1).tolist() == [1, 2, 2.5, -1]
    assert table.day.dt.strftime("%m-%d").tolist() == ["02-01", "02-02", "10-13", "10-14"]
    pd.testing.assert_frame_equal(read_table(["m2.csv", "./m10.csv", "m1*"]), table)
    examples = examples_in(["m2.csv", "m10.csv"], "y", as_text=["amount"])
    assert (examples.title, examples.X.amount[2]) == ("m2.csv and 1 more", "2,5")


def test_a_column_that_one_file_lacks_is_blank_there():
    pd.DataFrame({"code": [1], "amount": [2], "y": "a", "new": True}).to_parquet("m11.parquet")
    with pytest.warns(ReadingWarning) as told:
        table = read_table(["m2.csv", "m11.parquet"])
    assert table.new.tolist() == [pd.NA, pd.NA, True]
    assert table.day.isna().tolist() == [False, False, True]
    assert "m11.parquet has no column 'day'" in str(told[1].message)


def test_another_table_and_an_empty_pattern_are_refused(tmp_path):
    (tmp_path / "m3.csv").write_text("code,prediction\n1,a\n")
    with pytest.raises(MetaCLEOError, match=r"m3\.csv is not the same table as m2\.csv"):
        read_table("m*.csv")
    with pytest.raises(MetaCLEOError, match="No file matches"):
        read_table("x*.csv")
    with pytest.raises(MetaCLEOError, match="overwritten"):
        check_destination("m3.csv", ["m*.csv"])


def test_a_name_that_looks_like_a_pattern_is_that_file(tmp_path):
    (tmp_path / "m[2].csv").write_text("a,b\n1,x\n")
    assert list(read_table("m[2].csv")) == ["a", "b"]


def test_files_are_worked_on_one_by_one():
    result = whole(lambda part: (2 * part.amount).to_frame(), "m*.csv", keep=["code"])
    assert result.fillna(-1).to_dict("list") == {
        "code": ["7", "8", "007", "9"],
        "amount": [2, 4, 5, -1],
    }
