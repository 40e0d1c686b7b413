import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from metacleo.columns.detection.inference import parse_table
from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import as_frame, styles_of
from metacleo.sources.reading import read_table
from tests.shared import needs_shared, shared_task

ROWS = 120
rng = np.random.default_rng(0)
WORDS = ["late", "broken", "parcel", "great", "service", "thanks", "refund", "again", "never"]
MIXED = pd.DataFrame(
    {
        "CustomerID": rng.permutation(ROWS) + 500,
        "token": [f"x{row}-q" for row in range(ROWS)],
        "price": rng.permutation(ROWS) * 37,
        "share": np.where(rng.random(ROWS) < 0.1, np.nan, rng.random(ROWS).round(4)),
        "branch": rng.choice(["007", "012", "130"], ROWS),
        "region": rng.choice(["NA", "EU", "Asia"], ROWS),
        "member": rng.random(ROWS) < 0.4,
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 9999, ROWS), "h"),
        "note": [" ".join(rng.choice(WORDS, 5)) for _ in range(ROWS)],
        "source": "web",
    }
)


def infer_schema(frame, kinds=None):
    parsed = parse_table(frame, kinds, styles_of(frame))
    return parsed.schema, parsed.table, parsed.notices


SCHEMA, TABLE, NOTICES = infer_schema(MIXED)


def assert_same(table, expected):
    assert_array_equal(table.numbers, expected.numbers)
    assert_array_equal(table.codes, expected.codes)
    assert (table.levels, table.sources) == (expected.levels, expected.sources)


def column(*values):
    return pd.DataFrame({"x": values})


def test_kinds():
    assert list(SCHEMA.kinds.values()) == (
        ["identifier"] * 2 + ["number"] * 2 + ["category"] * 3 + ["date", "text", "constant"]
    )
    assert [(notice["kind"], notice["column"]) for notice in NOTICES] == [
        ("identifier", "CustomerID"),
        ("identifier", "token"),
        ("constant", "source"),
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[(name, "identifier") for name in ("passengerid", "Order No.", "Unnamed: 0")],
        *[(name, "number") for name in ("unpaid", "price_index", "number of rooms", "0")],
    ],
)
def test_distinct_integers_need_an_identifiers_name(name, kind):
    assert infer_schema(MIXED[["price"]].set_axis([name], axis=1))[0].kinds == {name: kind}


@given(st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=40), st.permutations(list(MIXED)))
def test_a_row_does_not_depend_on_its_batch_or_on_column_order(rows, names):
    assert_same(SCHEMA.parse(MIXED.iloc[rows][names].assign(extra=1)), TABLE.take(rows))


def test_the_order_of_training_rows_does_not_matter():
    order = np.random.default_rng(1).permutation(ROWS)
    assert_same(infer_schema(MIXED.iloc[order])[1], TABLE.take(order))


def test_every_carrier_gives_the_same_table(tmp_path):
    MIXED.to_csv(tmp_path / "a", index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    MIXED.to_excel(tmp_path / "b.xlsx", index=False)
    MIXED.to_csv(tmp_path / "c", index=False)
    for name in ("a", "b.xlsx", "c"):
        assert_same(infer_schema(read_table(tmp_path / name))[1], TABLE)
    request = pd.DataFrame(json.loads(MIXED.to_json(orient="records", date_format="iso")))
    shouted = MIXED.astype(str).apply(lambda values: values.str.upper()).rename(columns=str.upper)
    lossy = pd.read_csv(tmp_path / "c")  # 007 becomes 7, and NA a gap
    for frame in (request, shouted, lossy, as_frame(MIXED.to_numpy()), MIXED.convert_dtypes()):
        assert_same(pickle.loads(pickle.dumps(SCHEMA)).parse(frame), TABLE)


def test_without_and_example():
    schema = SCHEMA.without(["note", "branch"])
    assert_same(schema.parse(MIXED[schema.columns]), TABLE.without(["note", "branch"]))
    assert SCHEMA.parse(SCHEMA.parser.example()).width == TABLE.width


def test_blank_new_and_infinite_values_are_scored():
    blank = dict.fromkeys(MIXED)
    table = SCHEMA.without(["note", "region"]).parse(
        pd.DataFrame([blank, blank | {"price": np.inf, "share": "-inf", "branch": "new"}])
    )
    assert np.isnan(table.numbers).all()
    assert (table.codes == -1).all()


def test_faults_at_predict_time():
    with pytest.raises(MetaCLEOError, match="missing: 'price', 'joined'"):
        SCHEMA.parse(MIXED.drop(columns=["joined", "price", "token"]))
    with pytest.raises(MetaCLEOError, match="'price' has 'lots' in row 3, which is not a number"):
        SCHEMA.parse(MIXED[:3].assign(price=[1, "n/a", "lots"]))
    with pytest.raises(MetaCLEOError, match="'joined' has '2024-02-30' in row 1"):
        SCHEMA.parse(MIXED[:1].assign(joined="2024-02-30"))


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$84,835.00", 84835),
        ("$1,234", 1234),
        ("1.234,5 €", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("($5.50)", -5.5),
        ("\u22120,5", -0.5),
        ("7.1 %", 0.071),
        ("1,5E-3", 0.0015),
    ],
)
def test_number_spellings(text, number):
    assert infer_schema(column(text, "1", "-"))[1].numbers[0, 0] == number


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31T14:30:00Z",
        "2024-01-31 15:30+01:00",
        "2024/1/31 14:30 UTC",
        "1/31/24 2:30 PM",
        "31.01.2024, 14:30:00",
        "31-Jan-24 14:30",
        "Wed, 31 Jan 2024 09:30:00 -0500",
        "January 31st, 2024 2:30pm",
    ],
)
def test_date_spellings(text):
    table = infer_schema(column(text, "1970-02-01"))[1]
    assert table.numbers[0].tolist() == pytest.approx([19753 + 14.5 / 24, 1, 31, 2, 14.5])


@pytest.mark.parametrize(
    ("values", "kind", "first"),
    [
        (("1,234", "5"), "number:comma", 1.234),
        (("1.234", "5"), "number:point", 1.234),
        (("01/02/1970", "03/04/1970"), "date:mdy", 1),
        (("24-01-31", "24-02-01"), "date:ymd", 19753),
    ],
)
def test_an_ambiguous_column_names_its_option(values, kind, first):
    with pytest.raises(MetaCLEOError, match=r"row 1, which is ambiguous.*--column-kinds x="):
        infer_schema(column(*values))
    assert infer_schema(column(*values), {"X": kind})[1].numbers[0, 0] == first


def test_fit_time_settles_only_what_is_ambiguous(tmp_path):
    (tmp_path / "fit").write_text("x;d\n1,5;31/01/1970\n2;01/03/1970\n")
    schema = infer_schema(read_table(tmp_path / "fit"))[0]
    (tmp_path / "vague").write_text("x;d\n1.234;01/02/1970\n")
    (tmp_path / "other").write_text("x;d\n1.234;01/02/1970\n0.5;01/31/1970\n")
    assert schema.parse(read_table(tmp_path / "vague")).numbers[0, :2].tolist() == [1234, 31]
    assert schema.parse(read_table(tmp_path / "other")).numbers[0, :2].tolist() == [1.234, 1]


def test_given_kinds():
    frame = pd.DataFrame({"a": ["02011970", "03011970"], "b": [5, 7], "c": [1, 1], "d": [1, 2]})
    kinds = {"a": "date:%d%m%Y", "b": "Category", "c": "number", "d": "identifier"}
    table = infer_schema(frame, kinds)[1]
    assert (table.numbers[:, 0].tolist(), table.sources) == ([1, 2], ["a", "c", "b"])
    with pytest.raises(MetaCLEOError, match="unknown kind 'datum'"):
        infer_schema(frame, {"a": "datum"})


def test_a_stray_word_among_numbers_is_reported():
    frame = column(*map(str, range(0, 300, 3)), "see note")
    schema, table, [notice] = infer_schema(frame)
    assert "'see note' in row 101" in notice["message"]
    assert np.isnan(table.numbers[-1, 0])
    assert_same(schema.parse(frame), table)


def test_categories():
    table = infer_schema(column("b", " b", "b ", "None", "none", None, "a", "1.0", 1, "?"))[1]
    assert table.codes[:, 0].tolist() == [0, 0, 0, 2, 2, -1, 3, 1, 1, -1]
    schema = infer_schema(column("Yes", "No", "No"))[0]
    assert schema.parse(column(True, "n", 1.0)).codes[:, 0].tolist() == [1, 0, 1]


def test_text_features_carry_the_words():
    features = TABLE.numbers[:, np.array(TABLE.number_sources) == "note"]
    y = MIXED["note"].str.contains("refund")
    assert LogisticRegression(C=100).fit(features[:80], y[:80]).score(features[80:], y[80:]) > 0.9


def test_odd_arrays():
    assert infer_schema(as_frame(np.ones((5, 3))))[1].width == 1
    assert infer_schema(as_frame([[1, "a"], [2.5, "b"], [None, {"c": 1}]]))[0].kinds == {
        "0": "number",
        "1": "category",
    }
    for X, message in [
        (csr_array(np.eye(2)), "Sparse"),
        (np.ones(3), "Reshape your data"),
        (np.ones((2, 2)) * 1j, "Complex data not supported"),
        (np.ones((12, 0)), r"0 feature\(s\) \(shape=\(12, 0\)\) while a minimum of 1"),
    ]:
        with pytest.raises(MetaCLEOError, match=message):
            as_frame(X)


def test_entities_and_times():
    a, also_a, b, gap, other_gap = parse_table(column("a", " a", "b", None, None)).entity_codes("x")
    assert a == also_a
    assert len({a, b, gap, other_gap}) == 4
    days = parse_table(column("02/01/1970", "01/02/1970", None), {"x": "identifier"})
    assert_array_equal(days.times("x", "date:dmy") / 86400, [1, 31, np.nan])
    with pytest.raises(MetaCLEOError, match="needs dates or numbers"):
        parse_table(column("a", "b")).times("x")


@needs_shared
def test_a_real_export():
    kinds = infer_schema(shared_task("marketing-campaign")[0])[0].kinds
    names = ["ID", "Income", "Dt_Customer", "Complain"]
    assert [kinds[name] for name in names] == ["identifier", "number", "date", "category"]
