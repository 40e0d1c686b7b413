import gzip
import io
import json
import sys
import warnings
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from metacleo import MetaCLEOError, read_table
from metacleo.errors import ReadingWarning
from metacleo.sources.writing import write_table
from tests.sources.spooling import spooled, whole

TABLE = pd.DataFrame(
    {
        "code": ["007", "012", "130", "044"],
        "weight": [1.5, None, 0.25, 12.0],
        "visits": [1, 20, 3, 4],
        "town": ["Århus", "Graz", None, "Graz"],
    }
)
LONG = [2**63 - 1, None, 2**53 + 1, -(2**63) + 1]


def in_batches(source):
    return whole(lambda part: part, source)


def kept(source, names):
    return spooled(lambda part: part[[]].assign(p=0.5), source, keep=names)


@pytest.mark.parametrize("rows", [[0, 1, 2, 3], [3, 0], [0]])
@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
def test_every_orientation_of_json(read, orient, indent, rows):
    expected = TABLE.iloc[rows].reset_index(drop=True)
    if orient == "values":
        expected.columns = ["0", "1", "2", "3"]
    assert_frame_equal(read(TABLE.iloc[rows].to_json(orient=orient, indent=indent)), expected)


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
@pytest.mark.parametrize("columns", [["weight", "town"], ["visits"]])
def test_an_index_of_names_in_json_is_a_column(read, orient, columns):
    frame = read(TABLE.set_index("code")[columns].to_json(orient=orient))
    assert_frame_equal(frame, TABLE[["code", *columns]].rename(columns={"code": "index"}))


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"a": [1, 2], "b": ["x", "y"]}, {"a": [1, 2], "b": ["x", "y"]}),
        ({"count": 1, "data": [{"a": 1}, {"a": 2}]}, {"a": [1, 2]}),
        ([{"a": "cut \ud83d"}], {"a": ["cut ?"]}),
        ([["a", "b"], [1, "x"]], {"a": [1], "b": ["x"]}),
        ({"a": {"x": 1}, "b": {"y": 2}}, {"a.x": [1], "b.y": [2]}),
        ({"a": 1, "b": [1.5, "é"]}, {"a": [1], "b": ['[1.5, "é"]']}),
    ],
)
def test_other_json(read, document, expected):
    assert read(json.dumps(document)).to_dict("list") == expected


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Новосибирск", "Самара", "Нижний Новгород"]),
        ("gbk", ["广州", "深圳", "成都"]),
        ("shift_jis", ["横浜", "さいたま", "札幌"]),
        ("cp1250", ["Łódź", "Gdańsk", "Świnoujście"]),
    ],
)
def test_a_legacy_encoding_is_detected_and_named(read, encoding, words):
    content = pd.DataFrame({"town": words * 20, "n": range(60)}).to_csv().encode(encoding)
    with pytest.warns(ReadingWarning, match="The text is read as .*--encoding"):
        assert read(content)["town"].tolist() == words * 20
    with warnings.catch_warnings(action="error"):
        assert read(content, encoding=encoding)["town"].tolist() == words * 20


WRITERS = {
    "stata": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "old stata": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "spss": pyreadstat.write_sav,
    "packed spss": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "sas": pyreadstat.write_sas7bdat,
    "sas transport": pyreadstat.write_xport,
    "feather": pd.DataFrame.to_feather,
}


@pytest.mark.parametrize("program", WRITERS)
def test_files_of_other_programs(tmp_path, read, program):
    table = TABLE.assign(day=pd.to_datetime(["2024-01-31", None, "1950-06-01", "2001-01-01"]))
    WRITERS[program](table, path := tmp_path / "table")
    for frame in (read_table(path), in_batches(path)):
        assert_frame_equal(frame.astype({"day": table["day"].dtype}), table)
    with pytest.raises(MetaCLEOError, match="cannot be read"):
        read(path.read_bytes()[:150])


def test_codes_with_labels_are_categories(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"mood": [3, 1, 9, 2], "age": [30, 99, 41, 52]}),
        path := tmp_path / "survey.sav",
        variable_value_labels={"mood": {1: "low", 2: "fair", 3: "high"}, "age": {99: "or more"}},
        variable_measure={"mood": "ordinal"},
        missing_ranges={"mood": [9]},
    )
    moods = pd.Categorical(["high", "low", None, "fair"], ["low", "fair", "high"], ordered=True)
    assert_frame_equal(read_table(path), pd.DataFrame({"mood": moods, "age": [30, 99, 41, 52]}))


def test_a_folder_of_parquet_files(tmp_path):
    with pytest.raises(MetaCLEOError, match="without Parquet files"):
        read_table(tmp_path)
    parts = {
        "zip=01067/year=2023/part-2.parquet": {"n": [1]},
        "zip=01067/year=2023/part-10.parquet": {"n": [2.5], "new": ["x"]},
        "zip=80331/year=2024/000000_0": {"n": [3]},
        "_temporary/part-0.parquet": {"n": [4]},
    }
    for name, columns in parts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), tmp_path / name)
    (tmp_path / "README").write_text("An export")
    for frame in (read_table(tmp_path), in_batches(tmp_path)):
        assert frame.fillna({"new": ""}).to_dict("list") == {
            "n": [1, 2.5, 3],
            "new": ["", "x", ""],
            "zip": ["01067", "01067", "80331"],
            "year": [2023, 2023, 2024],
        }


@pytest.mark.parametrize("reader", [read_table, in_batches])
@pytest.mark.parametrize(
    "content", [gzip.compress(TABLE.to_csv(index=False).encode()), TABLE.to_parquet()], ids="ab"
)
def test_standard_input(monkeypatch, reader, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_frame_equal(reader("-"), TABLE)


@pytest.mark.parametrize("output", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("source", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(("ids", "dtype"), [(LONG, "int64"), ([2**64 - 1, None, 1, 2], "uint64")])
def test_whole_numbers_of_64_bits_stay_exact(tmp_path, source, output, ids, dtype):
    path = tmp_path / f"in.{source}"
    if source == "parquet":
        pq.write_table(pa.table({"id": pa.array(ids, dtype), "n": range(4)}), path)
    elif source == "jsonl":
        path.write_text("\n".join(json.dumps({"id": one, "n": 1}) for one in ids))
    else:
        path.write_text("id,n\n" + "".join(f"{one or ''},1\n" for one in ids))
    write_table(kept(path, ["id"]), written := tmp_path / f"out.{output}")
    for frame in (read_table(path), read_table(written)):
        assert [None if pd.isna(one) else int(one) for one in frame["id"]] == ids


def test_kept_text_comes_back_as_it_was_written(tmp_path):
    lines = ["a,b,c,d,e,f", "1.50,TRUE,31/01/2024,$5,N/A,7", "2.00,false,01/02/2024,12%, x ,"]
    (path := tmp_path / "in.csv").write_text("\n".join(lines))
    write_table(result := kept(path, list("abcdef")), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        f"{line},{end}" for line, end in zip(lines, ["p", 0.5, 0.5], strict=True)
    ]
    assert pd.concat(result)["f"].dtype == "Int64"


def test_kept_values_of_any_type_are_written(tmp_path):
    columns = {
        "key": [b"\xff\x00", None],
        "ids": [[2**53 + 1, None], []],
        "pair": [{"n": 2**53 + 1}, {"n": None}],
        "sum": [Decimal("1.10"), None],
        "tiny": [0.1234567890123456e-7, 1.0],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "in.parquet")
    for name in ("csv", "jsonl", "parquet"):
        write_table(kept(path, list(columns)), tmp_path / f"out.{name}")
    assert pq.read_table(tmp_path / "out.parquet").drop("p").to_pydict() == columns
    first = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    as_text = {"key": "ff00", "sum": "1.10", "p": 0.5}
    assert first == {name: values[0] for name, values in columns.items()} | as_text
    assert pd.read_csv(tmp_path / "out.csv", dtype=str).iloc[0, :4].tolist() == [
        *("ff00", "[9007199254740993, null]", '{"n": 9007199254740993}', "1.10")
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ["1.1", "1.10", "1.2"],
        ["042", "0042", "42"],
        ["0x1F", "0x20", "0x21"],
        ["-9223372036854775809", "1", "2"],
        ["9007199254740993", "1.5", "2"],
    ],
)
def test_values_that_a_type_would_change_stay_text(read, texts):
    frame = read("a,b\n" + "".join(f"{text},x\n" for text in texts))
    assert frame["a"].tolist() == texts


def test_a_century_in_doubt_is_left_to_the_fit(read):
    assert read("a,b\n31/01/68,x\n13/05/85,y\n")["a"].tolist() == ["31/01/68", "13/05/85"]
    assert read("a,b\n01/02/68,x\n", date_order="mdy")["a"][0].startswith("02 Jan 68")


def test_decimal_commas_tell_what_the_dots_of_other_texts_mean(read):
    table = pd.DataFrame({"price": ["1.350,88", "2,5"], "count": ["1.234", "17"]})
    assert read(table.to_csv(sep="\t", index=False))["count"].tolist() == [1234, 17]
    for counts, expected in ((table["count"], [1234, 17]), ([1.234, 17], [1.234, 17])):
        table.assign(count=counts).to_excel(buffer := io.BytesIO(), index=False)
        assert read(buffer.getvalue())["count"].tolist() == expected


def test_json_may_follow_a_comment_or_stand_in_a_code_fence(read):
    assert read('```json\n// two rows\n{"a": 1}\n{"a": 2}\n```\n')["a"].tolist() == [1, 2]
