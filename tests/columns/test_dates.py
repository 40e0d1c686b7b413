from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from metacleo import read_table
from tests.columns.parsing import Column

DAYS = pd.date_range("2019-03-03", periods=60, freq="23D")
SERIALS = 43_527 + 23 * np.arange(60)
MONTHS = {
    "{d}. {m} {y}": "Januar Februar März April Mai Juni Juli August September Oktober November "
    "Dezember",
    "{d} {m} {y}": "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
    "{d} de {m} de {y}": "enero febrero marzo abril mayo junio julio agosto septiembre octubre "
    "noviembre diciembre",
    "{d}-{m}-{y}": "GEN FEB MAR APR MAG GIU LUG AGO SET OTT NOV DIC",
    "{d} {m} {y} года": "января февраля марта апреля мая июня июля августа сентября октября "
    "ноября декабря",
    "{y}年{m}月{d}日": "1 2 3 4 5 6 7 8 9 10 11 12",
}


@pytest.mark.parametrize("form", MONTHS)
def test_months_in_other_languages_even_those_not_met(form):
    names = MONTHS[form].split()
    texts = np.array([form.format(d=day.day, m=names[day.month - 1], y=day.year) for day in DAYS])
    assert Column(texts[DAYS.month < 11]).moments(*texts) == list(DAYS)


@pytest.mark.parametrize(
    ("length", "form"),
    [("Q", "%YQ%q"), ("Q", "Q%q %Y"), ("Q", "Q%q-%y"), ("M", "%b-%y"), ("M", "%YM%m")]
    + [(length, None) for length in "QMW"],
)
def test_a_period_is_its_first_day(length, form):
    periods = DAYS.to_period(length)
    assert Column(periods.strftime(form) if form else periods).moments() == list(periods.start_time)


def test_iso_weeks_are_dates_and_days_without_a_year_are_not():
    assert Column(DAYS.strftime("%G-W%V")).moments() == list(DAYS.to_period("W").start_time)
    assert Column(list(DAYS.strftime("%b-%d")) * 3).kind == "category"


def test_a_spreadsheets_serials():
    column = Column(SERIALS + 0.75, "OrderDate")
    assert column.moments() == list(DAYS + pd.Timedelta(hours=18))
    assert column.moments(45292, "2024-01-01") == [pd.Timestamp("2024-01-01")] * 2
    assert Column(SERIALS, kind="date").moments() == list(DAYS)
    assert "set its kind to date" in Column(SERIALS).told
    assert Column(SERIALS * 1.0, "OrderDate", "number").numbers[0, 0] == SERIALS[0]
    assert Column(SERIALS * 3, "sales_to_date").told == ""


@pytest.mark.parametrize(("name", "first"), [("born", 1940), ("dob", 1915), ("hired", 1955)])
def test_two_digit_years_in_a_file_keep_together(tmp_path, name, first):
    days = pd.date_range(f"{first}-01-20", "1999-12-31", freq="97D")
    pd.DataFrame({name: days.strftime("%d/%m/%y"), "n": 1}).to_csv(tmp_path / "t", index=False)
    column = Column(read_table(tmp_path / "t"), name)
    assert column.moments() == list(days)
    assert column.moments("15/06/60") == [pd.Timestamp("1960-06-15")]


def test_no_birth_is_in_the_future_but_an_expiry_may_be():
    today = date.today()
    days = [today - timedelta(days) for days in range(0, 900, 9)]
    later = today + timedelta(800)
    for name, year in (("birth_date", later.year - 100), ("expires", later.year)):
        column = Column([day.strftime("%d %b %y") for day in days], name)
        assert column.moments()[0].date() == today
        assert column.moments(later.strftime("%d %b %y"))[0].year == year


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/Berlin", "dateutil/America/New_York"])
@pytest.mark.parametrize("as_text", [False, True])
def test_times_without_a_zone_are_local_times_of_the_models(zone, as_text):
    local = DAYS + pd.Timedelta(hours=9, minutes=30)
    zoned = local.tz_localize(zone)
    column = Column(zoned.astype(str) if as_text else zoned)
    assert column.moments() == list(local)
    for same in (local, zoned.tz_convert("UTC")):
        assert column.moments(*same) == column.moments(*same.astype(str)) == list(local)
