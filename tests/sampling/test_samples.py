import numpy as np
import pandas as pd
import pytest
from sqlalchemy import NullPool, create_engine

from metacleo import MetaCLEOError, read_table
from metacleo.jobs.steps.window import Window
from metacleo.options import Options
from metacleo.sampling.tables import TableRequest

ROWS, SIZE = 20_000, 2000
DAYS = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(ROWS) // 40, "D"))
SPELLINGS = {
    "dates": {"day": DAYS},
    "day first": {"day": DAYS.dt.strftime("%d/%m/%Y")},
    "zones": {"day": DAYS.dt.strftime("%Y-%m-%dT%H:%M:%SZ")},
    "unix": {"stamp": DAYS.astype("datetime64[s]").astype(int)},
    "coded": {"day": DAYS.dt.strftime("%Y%m%d").astype(int)},
    "two columns": {"year": DAYS.dt.year, "month": DAYS.dt.strftime("%b")},
}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("metacleo.sources.streaming.batches._PART_BYTES", 2**16)
    monkeypatch.setattr("metacleo.sampling.sizes.WHOLE_CELLS", 50_000)
    monkeypatch.setattr("metacleo.sampling.sizes.SAMPLE_ROWS", SIZE)
    monkeypatch.setattr("metacleo.sampling.tables._PILOT_ROWS", 6000)


def table(**columns):
    random = np.random.default_rng(1)
    plain = {"row": np.arange(ROWS), "x": random.normal(size=ROWS).round(4)}
    return pd.DataFrame(plain | {"y": random.choice(["no", "yes"], ROWS)} | columns)


def sample(frame, weight=None, window=None, **options):
    frame.to_csv("table.csv", index=False)
    return TableRequest("table.csv", "y", weight).examples(Options(**options), window=window)


def test_a_table_that_fits_is_read_whole():
    examples = sample(table()[:15_000])
    assert (examples.sample, examples.weights, examples.notices) == (None, None, ())
    pd.testing.assert_frame_equal(examples.X, read_table("table.csv").drop(columns="y"))


def test_a_file_past_the_limit_of_bytes_is_sampled_too(monkeypatch):
    monkeypatch.setattr("metacleo.sources.limits.MAX_BYTES", 100_000)
    assert sample(table()[:15_000]).sample.table_rows == 15_000


def test_a_file_sorted_by_label_gives_rows_from_all_over():
    examples = sample(table(y=np.repeat(["a", "b"], [15_000, 5000])))
    assert np.bincount(examples.X.row // 5000) == pytest.approx([SIZE / 4] * 4, rel=0.15)
    assert (examples.weights, examples.sample.table_rows) == (None, ROWS)
    assert f"{len(examples.y):,} of the table's 20,000 rows" in examples.notices[0]["message"]


def test_a_rare_class_keeps_all_its_rows_and_its_share():
    examples = sample(table(day=DAYS, y=np.repeat(["fraud", "a", "b"], [40, 9960, 10_000])))
    shares = examples.weights.groupby(examples.y).sum() / examples.weights.sum()
    assert (examples.y == "fraud").sum() == 40
    assert shares.tolist() == pytest.approx([0.498, 0.5, 0.002], rel=0.08)


def test_every_format_gives_the_same_sample_and_another_seed_another(tmp_path):
    frame = table(day=DAYS, code=[f"{row % 900:03}" for row in range(ROWS)], w=np.arange(ROWS) % 7)
    first = sample(frame, "w")
    (tmp_path / "folder").mkdir()
    for part in range(11):
        frame[part * 1900 : (part + 1) * 1900].to_parquet(f"folder/part-{part}.parquet")
    frame.to_json("table.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_sql("t", create_engine("sqlite:///table.db", poolclass=NullPool), index=False)
    for data in ("folder", "folder/*.parquet", "table.jsonl", "sqlite:///table.db#t", frame):
        other = TableRequest(data, "y", "w").examples(Options())
        assert other.X[["row", "x", "code"]].equals(
            first.X[["row", "x", "code"]].set_axis(other.X.index)
        )
        assert other.weights.tolist() == first.weights.tolist()
    assert sample(frame, "w", random_state=1).X.row.isin(first.X.row).mean() < 0.6


def test_entities_come_whole_unless_they_are_large():
    customers = np.where(np.arange(ROWS) % 4, np.arange(ROWS) % 2000, 0)
    sizes = sample(table(customer=customers), group="Customer").X.customer.value_counts()
    assert sizes.pop(0) == pytest.approx(SIZE / 4, rel=0.15)
    assert (set(sizes), len(sizes)) == ({10}, pytest.approx(150, rel=0.2))


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if name != "two columns"])
def test_recent_rows_are_favoured_wherever_they_stand(spelling):
    rows = sample(table(**SPELLINGS[spelling]).sample(frac=1, random_state=0)).X.row
    assert len(rows) == pytest.approx(SIZE, rel=0.12)
    assert 0.4 < (rows >= 0.9 * ROWS).mean() < 0.6
    assert (rows < 0.1 * ROWS).any()


@pytest.mark.parametrize("options", [{"time": None}, {"drop": ["day"]}, {"cv": 3}])
def test_no_rows_are_favoured_if_the_date_does_not_order_the_fit(options):
    assert sample(table(day=DAYS), **options).X.row.mean() == pytest.approx(ROWS / 2, rel=0.05)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("window", "rows"), [("2M", 1760), ("1500", 1500)])
def test_a_window_is_cut_before_the_sample_is_drawn(spelling, window, rows):
    examples = sample(table(**SPELLINGS[spelling]), window=Window.of(window))
    assert examples.X.row.tolist() == list(range(ROWS - rows, ROWS))
    assert f"latest {rows:,} of 20,000 rows" in examples.notices[0]["message"]


def test_heavy_rows_are_kept_and_the_weighted_mean_holds():
    frame = table(w=np.where(np.arange(ROWS) % 1000, np.arange(ROWS) % 3, 500))
    examples = sample(frame.assign(y=frame.x + frame.w / 100), "w")
    assert (examples.X.row % 1000 == 0).sum() == 20
    assert len(examples.y) == pytest.approx(SIZE, rel=0.15)
    truth = np.average(frame.x + frame.w / 100, weights=frame.w)
    assert np.average(examples.y, weights=examples.weights) == pytest.approx(truth, abs=0.06)


def test_a_wrong_weight_is_named_though_its_row_might_not_be_drawn():
    with pytest.raises(MetaCLEOError, match="weight in row 17001 "):
        sample(table(w=np.where(np.arange(ROWS) == 17_000, -1, 1)), "w")


def test_rows_without_a_label_take_no_room():
    frame = table()
    examples = sample(frame.assign(y=frame.y.where(frame.row % 20 == 0)))
    assert examples.X.row.tolist() == list(range(0, ROWS, 20))


def test_long_texts_leave_room_for_fewer_rows():
    assert len(sample(table(note="word " * 360)).y) == pytest.approx(SIZE / 2, rel=0.1)


def test_a_dropped_column_need_not_be_readable():
    frame = table(
        day=DAYS,
        due=np.resize(
            ["01/02/2024", "03/04/2024", "05/06/2024"]
            + [f"{day:02}/07/2024" for day in range(1, 13)],
            ROWS,
        ),
    )
    assert "recent rows, by 'day'" in sample(frame, drop=["Due"]).notices[0]["message"]
