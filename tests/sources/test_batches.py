import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from metacleo import MetaCLEOError, read_table
from metacleo.errors import ReadingWarning
from metacleo.sources.joining import joined
from metacleo.sources.streaming.batches import batches

ROWS = 600
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROWS) // 25, "D")
TABLE = pd.DataFrame(
    {
        "id": [f"{row:04}" for row in range(ROWS)],
        "amount": np.arange(ROWS) / 4,
        "note": ['two\nlines, "quoted"', "café", ""] * (ROWS // 3),
        "day": DAYS.strftime("%Y-%m-%d"),
    }
)


def as_csv(table=TABLE, **options):
    return table.to_csv(index=False, **options).encode()


FILES = {
    "plain": as_csv(),
    "title": b"Export\n\n" + as_csv(sep=";", decimal=","),
    "gzip": gzip.compress(as_csv()),
    "parquet": TABLE.to_parquet(),
    "parquet with a named range": TABLE.rename_axis("row").to_parquet(),
    "json lines": TABLE.to_json(orient="records", lines=True).encode(),
    "late proof of the day's place": as_csv(TABLE.assign(day=DAYS.strftime("%d/%m/%Y"))),
    "early proof of it": as_csv(TABLE.assign(day=DAYS[::-1].strftime("%d/%m/%Y"))),
    "late word": as_csv(TABLE.assign(amount=[*TABLE.amount[:-1], "many"])),
    "totals": as_csv() + f"Total,{TABLE.amount.sum()},,\n".encode(),
    "units": as_csv().replace(b"\n", b"\n,(EUR),,(UTC)\n", 1),
    "utf-16": TABLE.to_csv(index=False).encode("utf-16"),
}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("metacleo.sources.streaming.batches._PART_BYTES", 4000)


@pytest.mark.filterwarnings("ignore::metacleo.errors.ReadingWarning")
@pytest.mark.parametrize("name", FILES)
def test_parts_give_what_the_whole_file_does(tmp_path, name):
    (path := tmp_path / "table").write_bytes(FILES[name])
    parts = list(batches(path, {}))
    pd.testing.assert_frame_equal(joined(parts).frame, read_table(path))
    assert max(map(len, parts)) < ROWS / 2
    assert parts[-1].frame.index[-1] == ROWS - 1


def test_an_encoding_that_shows_late_is_named_once(tmp_path):
    text = "town,n\n" + "Graz,1\n" * 2000 + "Düsseldorf am Rhein für Gäste,2\n" * 500
    (path := tmp_path / "table").write_bytes(text.encode("cp1252"))
    with pytest.warns(ReadingWarning, match="read as") as told:
        towns = joined(list(batches(path, {}))).frame.town
    assert (set(towns), len(told)) == ({"Graz", "Düsseldorf am Rhein für Gäste"}, 1)


def test_no_limit_holds_for_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("metacleo.sources.limits.MAX_BYTES", 5000)
    monkeypatch.setattr("metacleo.sources.limits.MAX_ROWS", 300)
    for name in ("plain", "gzip", "parquet"):
        (path := tmp_path / "table").write_bytes(FILES[name])
        assert sum(map(len, batches(path, {}))) == ROWS


@pytest.mark.parametrize(("name", "line"), [("plain", 802), ("json lines", 601)])
def test_a_fault_in_a_late_part_has_its_line_in_the_file(tmp_path, name, line):
    (path := tmp_path / "table").write_bytes(FILES[name] + b"1,2,3,4,5\n")
    with pytest.raises(MetaCLEOError, match=f"Line {line} "):
        list(batches(path, {}))


def test_parquet_may_repeat_a_name(tmp_path):
    pyarrow.parquet.write_table(pa.table([[1], [2]], ["a", "a"]), path := tmp_path / "table")
    assert next(batches(path, {})).frame.to_dict("list") == {"a": [1], "a.1": [2]}
