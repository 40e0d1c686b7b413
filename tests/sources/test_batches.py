import gzip

import numpy as np
import pandas as pd
import pytest

from metacleo import MetaCLEOError, read_table
from metacleo.sources.batches import map_batches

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
IN_PARTS = {
    "plain": TABLE.to_csv(index=False).encode(),
    "title": b"Export\n\n" + TABLE.to_csv(index=False, sep=";", decimal=",").encode(),
    "gzip": gzip.compress(TABLE.to_csv(index=False).encode()),
    "parquet": TABLE.to_parquet(),
    "json lines": TABLE.to_json(orient="records", lines=True).encode(),
}
WHOLE = {
    "late proof of the day's place": TABLE.assign(day=DAYS.strftime("%d/%m/%Y"))
    .to_csv(index=False)
    .encode(),
    "late word": TABLE.assign(amount=[*TABLE.amount[:-1], "many"]).to_csv(index=False).encode(),
    "totals": IN_PARTS["plain"] + f"Total,{TABLE.amount.sum()},,\n".encode(),
    "utf-16": TABLE.to_csv(index=False).encode("utf-16"),
}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("metacleo.sources.batches._HEAD_BYTES", 2000)
    monkeypatch.setattr("metacleo.sources.batches._PART_BYTES", 4000)


@pytest.mark.parametrize("name", IN_PARTS | WHOLE)
def test_parts_give_what_the_whole_file_does(tmp_path, name):
    (path := tmp_path / "table").write_bytes((IN_PARTS | WHOLE)[name])
    sizes = []
    joined = map_batches(lambda part: sizes.append(len(part)) or part, path, {})
    pd.testing.assert_frame_equal(joined, read_table(path))
    assert (max(sizes) < ROWS / 2) == (name in IN_PARTS)


def test_a_fault_in_a_late_part_has_its_line_in_the_file(tmp_path):
    (path := tmp_path / "table").write_bytes(IN_PARTS["plain"] + b"1,2,3,4,5\n")
    with pytest.raises(MetaCLEOError, match="Line 802 "):
        map_batches(lambda part: part, path, {})
