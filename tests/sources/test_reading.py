import bz2
import csv
import gzip
import io
import lzma
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from metacleo.errors import MetaCLEOError
from metacleo.sources import limits
from metacleo.sources.frames import styles_of
from metacleo.sources.reading import read_table
from tests.samples import examples_in

CLEAN = pd.DataFrame(
    {
        "code": ["007", "012", "130", "044", "051"],
        "price": [1234.5, 0.25, np.nan, -3.0, 12.125],
        "count": [1, 20, 3000, 4, 5],
        "city": ["Zürich", "None", "São Paulo, SP", "NA", 'The "Café"'],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01", None, "2023-12-05", "2024-03-04"]),
        "paid": [True, False, True, True, False],
    }
)
TEXT = CLEAN.to_csv(index=False)
HEADER, *LINES = TEXT.splitlines()


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, TEXT)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=3, startcol=1)
            writer.sheets[name]["A1"] = "Quarterly export"
    return buffer.getvalue()


def lines(*parts):
    return "\n".join(parts) + "\n"


SAVINGS = {
    "clean": TEXT,
    "german": CLEAN.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "american": CLEAN.to_csv(index=False, date_format="%m/%d/%y", na_rep="N/A"),
    "month names": CLEAN.to_csv(index=False, date_format="%b %d, %Y", na_rep="NA"),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|", quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="NA"),
    "thousands": TEXT.replace("1234.5", '"1,234.5"').replace("3000", '"3,000"'),
    "spaces after separators": TEXT.replace(",", ", "),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "cp1252": TEXT.encode("cp1252"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "separator line": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "title": lines("Sales by city", "Exported on Monday, by Ann", "", HEADER, *LINES),
    "padded title": lines("Sales,,,,,", "From:,2024-01-01,,,,", ",,,,,", HEADER, *LINES),
    "empty rows": lines("", HEADER, *LINES[:2], ",,,,,", "  ", *LINES[2:], ",,"),
    "empty columns": lines(*(f",{line},," for line in [HEADER, *LINES])),
    "trailing separator": lines(HEADER, *(f"{line}," for line in LINES)),
    "units and totals": lines(HEADER, ",EUR,pcs,,,", *LINES, "Total,1243.875,3030,,,"),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zip": zipped("table.csv", "__MACOSX/._table.csv"),
    "excel": workbook(data=CLEAN),
    "parquet": CLEAN.to_parquet(),
    "json lines": CLEAN.to_json(orient="records", lines=True, date_format="iso"),
    "json": CLEAN.to_json(orient="records", date_format="iso", indent=2),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_clean_frame(read, saving):
    expected = CLEAN
    if saving == "spaces after separators":
        expected = CLEAN.replace("São Paulo, SP", "São Paulo,  SP")
    assert_frame_equal(read(SAVINGS[saving]), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("x\nNew York\nRome\nSan Juan\n", {"x": ["New York", "Rome", "San Juan"]}),
        ("a;b\n1,5;2,5\n", {"a": [1.5], "b": [2.5]}),
        ("a;b\n1.234;2,5\n", {"a": [1234], "b": [2.5]}),
        ("a;b\n1.234;2.5\n", {"a": [1.234], "b": [2.5]}),
        ("a;b\n1.234;2\n", {"a": ["1.234"], "b": [2]}),
        ("a,b\n1.234,01/02/2024\n", {"a": [1.234], "b": ["01/02/2024"]}),
        ("a,b\n2.50-,2-\n3,1\n", {"a": [-2.5, 3], "b": ["2-", "1"]}),
        ("a,b\n12.5%,(€30)\n", {"a": [0.125], "b": [-30]}),
        ("# made by, Ann\na,b\n1,2\n", {"a": [1], "b": [2]}),
        ("#,b\n1,x\n2,y\n", {"#": [1, 2], "b": ["x", "y"]}),
        (",a,a\n0,1,2\n", {"Unnamed: 0": [0], "a": [1], "a.1": [2]}),
        (",a\n0,x\n1,y\n", {"Unnamed: 0": [0, 1], "a": ["x", "y"]}),
        ("a,b,\nx,y,z\nx,w,z\n", {"a": ["x", "x"], "b": ["y", "w"], "Unnamed: 2": ["z", "z"]}),
        ('"a\nb",c\n"x\ny",1\n', {"a\nb": ["x\ny"], "c": [1]}),
        ('"a\nb",c\n1,2\n3,4\n', {"a\nb": [1, 3], "c": [2, 4]}),
        ("a,b\n12345678901234567890,1\n", {"a": ["12345678901234567890"], "b": [1]}),
        ("a,b\n123456789012345679,1\n,2\n", {"a": [123456789012345679, None], "b": [1, 2]}),
        ("a,b\n9999-12-31,1\n", {"a": [pd.Timestamp("9999-12-31")], "b": [1]}),
        ("a,b\nx,1\ny,2\nz,3\nTotal,9\n", {"a": ["x", "y", "z", "Total"], "b": [1, 2, 3, 9]}),
    ],
)
def test_small_files(read, text, expected):
    assert read(text).to_dict("list") == expected


def test_a_late_value_is_not_lost(read):
    frame = read(("a,b\n" + "1,x\n" * 100_000 + "1.5,Café crème\n").encode())
    assert frame.iloc[-1].tolist() == [1.5, "Café crème"]


def test_options_settle_what_the_file_does_not(read):
    text = "2023:2024\na:b\n1.234:01/02/2024\n"
    frame = read(text, separator=":", header_row=2, decimal="comma", date_order="dmy")
    assert frame.to_dict("list") == {"a": [1234], "b": [pd.Timestamp("2024-02-01")]}


def test_sheets_go_by_name_or_number(read):
    book = workbook(first=CLEAN[:2], second=CLEAN)
    assert [len(read(book, sheet=sheet)) for sheet in (None, "Second", 2, "1")] == [2, 5, 5, 2]
    with pytest.raises(MetaCLEOError, match="closest is 'second'"):
        read(book, sheet="secnd")


def test_arff(read):
    frame = read(
        "% note\n@RELATION r\n@attribute x numeric\n@attribute 'k k' {1,2}\n"
        '@attribute d date "yyyy-MM-dd"\n@data\n1.5,2,2024-01-31\n?,1,2024-02-01\n'
    )
    assert frame["x"].tolist() == pytest.approx([1.5, np.nan], nan_ok=True)
    assert frame["k k"].cat.categories.tolist() == ["1", "2"]
    assert frame["d"][0] == "2024-01-31"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,b,c\n1,"x\ny",3\n\n4,5\n6,7,8\n', "Line 5 has 2 values"),
        ("a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "Line 3 has 4 values"),
        ("a,b\nx,y,z\nu,v\nw,t\n", "Line 2 has 3 values"),
        ('a,b\n1,x\n2,"y\n3,z\n', "opens on line 3"),
        ("a,b\n" + "1,x\n" * 500 + '2,"y\n3,z\n', "opens on line 502"),
        ('{"a": 1}\n{"a": \n', "Line 2 is not valid JSON"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        (b"PAR1 broken", "Parquet"),
        (gzip.compress(TEXT.encode())[:-20], "cannot be read"),
        (zipped("a.csv", "b.csv"), "2 files"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
    ],
    ids=range(12),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(MetaCLEOError, match=f"table.dat: .*{message}"):
        read(content)


def test_unknown_names_point_at_the_closest(tmp_path):
    (tmp_path / "sales.csv").write_text(TEXT)
    with pytest.raises(MetaCLEOError, match=r"closest is 'sales\.csv'"):
        read_table(tmp_path / "sale.csv")
    with pytest.raises(MetaCLEOError, match="closest is 'target'"):
        examples_in("sklearn:iris", "targte")
    examples = examples_in("sklearn:iris", " Target")
    assert (examples.X.shape, examples.y.name) == ((150, 4), "target")


def test_the_styles_of_a_file_stay_with_its_table(tmp_path):
    path, styles = tmp_path / "sales.csv", {"number": "comma", "date": "dmy"}
    CLEAN.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    some = examples_in(path, "paid").take(np.array([0, 2]))
    assert (some.styles, some.title, some.description["name"]) == (styles, "sales.csv", "sales")
    assert styles_of(read_table(path).drop(columns="paid")) == styles
    assert styles_of(CLEAN) == styles_of([[1]]) == {}

    read_table(path).to_parquet(saved := tmp_path / "sales.parquet")
    assert examples_in(saved, "paid").styles == styles
    assert styles_of(read_table(saved, decimal="point")) == styles | {"number": "point"}


@pytest.mark.parametrize(("limit", "unit"), [("MAX_BYTES", "bytes"), ("MAX_ROWS", "rows")])
def test_a_large_archive_is_refused_before_it_is_loaded(read, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 15_000_000)
    content = gzip.compress(b"1\n" * 2**20) * 100
    tracemalloc.start()
    with pytest.raises(MetaCLEOError, match=f"limit of 15,000,000 {unit}"):
        read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_too_many_columns_or_cells(read):
    with pytest.raises(MetaCLEOError, match="limit of 50,000 columns"):
        read(lines(",".join(f"c{i}" for i in range(50_001)), ",".join("1" * 50_001)))
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(buffer)
    with pytest.raises(MetaCLEOError, match="XFD1000000"):
        read(buffer.getvalue())


def test_single_quotes_around_every_name_are_no_part_of_it(read):
    assert list(read(b"'age'\t'vote'\n36\t1\n20\t0\n")) == ["age", "vote"]
