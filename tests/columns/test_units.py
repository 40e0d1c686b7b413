import numpy as np
import pandas as pd
import pytest

from metacleo import read_table
from metacleo.errors import MetaCLEOError
from tests.columns.parsing import Column

rng = np.random.default_rng(0)
AMOUNTS, SECONDS = rng.uniform(1, 120, 60).round(1), rng.integers(60, 5000, 60)


@pytest.mark.parametrize(
    "form",
    [
        "{} kg",
        "{}kg",
        "{}°C",
        "{} m²",
        "{} mg/dL",
        "{} €/m²",
        "{} miles per hour",
        "Rs. {}",
        "{} 円",
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_an_amount_with_any_one_unit(form, mark):
    column = Column([form.format(str(amount).replace(".", mark)) for amount in AMOUNTS])
    assert column.numbers[:, 0].tolist() == AMOUNTS.tolist()
    assert column.read(7, None).numbers[0, 0] == 7


@pytest.mark.parametrize(
    ("form", "new", "value"),
    [
        ("{} kg", "500 g", 0.5),
        ("{} kg", "10 lbs", 4.5359237),
        ("{} °C", "212°F", 100),
        ("{} cm", "5'11\"", 180.34),
        ("{} cm", "5'11", 180.34),
        ("${}M", "$900K", 900_000),
        ("{} min", "1h30", 90),
    ],
)
def test_other_units_are_converted(form, new, value):
    column = Column([form.format(amount) for amount in AMOUNTS])
    assert column.read(new).numbers[0, 0] == pytest.approx(value)
    with pytest.raises(MetaCLEOError, match="'x' has '3 apples' in row 1, which is not a number"):
        column.read("3 apples")


def test_mixed_units_are_converted_or_named():
    column = Column([f"{amount} kg" for amount in AMOUNTS] + ["250 g"] * 9)
    assert column.numbers[-1, 0] == 0.25
    assert "converted to 'kg'" in column.told
    mixed = Column([f"{amount} {unit}" for amount in AMOUNTS for unit in ("kg", "km")])
    assert mixed.kind != "number"
    assert "'kg', 'km'" in mixed.told


@pytest.mark.parametrize(
    "write",
    [
        lambda s: f"{s // 60}:{s % 60:02}",
        lambda s: f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}",
        lambda s: f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}".removeprefix("0:"),
        lambda s: f"{s // 60}m {s % 60}s",
        lambda s: f"{s // 60} minutes and {s % 60} seconds",
        lambda s: f"PT{s // 60}M{s % 60}S",
        lambda s: str(pd.Timedelta(seconds=s)),
        lambda s: pd.Timedelta(seconds=s),
    ],
)
def test_a_duration_is_its_seconds(write):
    column = Column([write(seconds) for seconds in SECONDS])
    assert column.numbers[:, 0].tolist() == SECONDS.tolist()
    assert column.read("37:05", pd.Timedelta(days=1)).numbers[:, 0].tolist() == [2225, 86_400]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["3G", "4G", "5G"] * 9, "category"),
        (["1st", "2nd", "3rd", "4th"] * 9, "category"),
        ([f"{row}{seat}" for row in range(1, 20) for seat in "ABCDEF"] * 3, "category"),
        ([f"gate {number}" for number in range(30)] * 3, "category"),
        ([f"{number}.jpg" for number in SECONDS], "identifier"),
        ([f"{number}@mail.example" for number in SECONDS], "identifier"),
        ([f"{hour}:30" for hour in range(24)], "date"),
    ],
)
def test_names_and_times_of_day_are_no_amounts(values, kind):
    column = Column(values)
    assert column.kind == kind
    assert "units" not in column.told


@pytest.mark.parametrize(
    ("values", "share", "first", "told"),
    [
        ("1.234 950 12.500 2.001", "0.5", 1234, "read as marks of thousands"),
        ("1.234 12.500 2.001", "0.5", 1.234, "number:comma"),
        ("1.234 12.500 2.001", "0.500", 1.234, ""),
    ],
)
def test_dots_beside_decimal_points_in_a_semicolon_file(tmp_path, values, share, first, told):
    (tmp_path / "t").write_text("x;share\n" + "".join(f"{x};{share}\n" for x in values.split()))
    column = Column(read_table(tmp_path / "t"))
    assert column.numbers[0, 0] == first
    assert told in column.told and bool(told) == bool(column.told)
