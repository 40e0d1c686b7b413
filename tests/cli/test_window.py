import numpy as np
import pandas as pd
import pytest

from metacleo import MetaCLEOError
from metacleo.jobs.steps.window import Window
from metacleo.options import Options
from metacleo.sources.examples import Examples

DAYS = pd.Series(pd.date_range("2023-01-01", "2024-03-15")).sample(frac=1, random_state=0)
SPELLINGS = {
    "dates": {"day": DAYS},
    "text": {"day": DAYS.dt.strftime("%d/%m/%Y")},
    "months": {"month": DAYS.dt.strftime("%Y-%m")},
    "coded days": {"day": DAYS.dt.strftime("%Y%m%d").astype(int)},
    "coded months": {"month": DAYS.dt.strftime("%Y%m").astype(int)},
    "two columns": {"year": DAYS.dt.year, "month": DAYS.dt.month},
}


def kept(window, columns, **options):
    X = pd.DataFrame(columns, DAYS.index).assign(x=np.random.default_rng(0).random(len(DAYS)))
    examples = Examples(X, X.x > 0.5, None, {})
    latest, _ = Window.of(window).of_table(examples, Options(**options))
    return DAYS[latest.X.index]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("window", "first"), [("12M", "2023-04-01"), ("2m", "2024-02-01")])
def test_months_are_whole_calendar_months(spelling, window, first):
    assert kept(window, SPELLINGS[spelling]).equals(DAYS[DAYS.ge(first)])


def test_days_rows_and_a_named_column():
    assert kept("2W", SPELLINGS["text"]).equals(DAYS[DAYS.ge("2024-03-02")])
    assert kept("15", SPELLINGS["dates"]).equals(DAYS[DAYS.ge("2024-03-01")])
    assert kept("15", {}).equals(DAYS[-15:])
    assert kept("1M", {"due": DAYS}, time="due").equals(DAYS[DAYS.ge("2024-03-01")])


@pytest.mark.parametrize(("window", "cause"), [("12M", "dates"), ("0M", "no window")])
def test_mistakes(window, cause):
    with pytest.raises(MetaCLEOError, match=cause):
        kept(window, {})
