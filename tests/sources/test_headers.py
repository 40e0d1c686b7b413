import io
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from metacleo.errors import ReadingWarning

RNG = np.random.default_rng(3)
PLANTS = pd.DataFrame(
    {
        "plot": [f"P{number}" for number in range(100, 140)],
        "height": RNG.normal(30, 5, 40).round(2),
        "leaves": RNG.integers(3, 40, 40),
        "soil": RNG.choice(["clay", "sand", "loam"], 40),
        "alive": RNG.choice(["yes", "no"], 40),
    }
)
NAMES = list(PLANTS)
pytestmark = pytest.mark.filterwarnings("ignore::metacleo.errors.ReadingWarning")


def below(top, columns=NAMES, **options):
    return top + PLANTS[columns].to_csv(index=False, header=False, **options)


def check(frame, names, columns=NAMES):
    assert_frame_equal(frame, PLANTS[columns].set_axis(names, axis="columns"))


@pytest.mark.parametrize("top", ["", "Field trial\n\n", "# a trial\n"])
@pytest.mark.parametrize(
    "columns", [NAMES, ["height", "leaves"], ["soil", "alive"], ["plot", "soil"], ["height"]]
)
def test_a_file_without_a_header_keeps_its_first_row(read, columns, top):
    if top and len(columns) == 1:
        top = ""
    with pytest.warns(ReadingWarning, match="table.dat: The first row is read as values"):
        frame = read(below(top, columns))
    check(frame, [str(place) for place in range(len(columns))], columns)


def test_header_row_settles_it(read):
    with warnings.catch_warnings(action="error"):
        assert read("Ann,Oslo\nBob,Rome\n", header_row=0)["0"].tolist() == ["Ann", "Bob"]
        assert read("5,7\n6,3\n", header_row=1).to_dict("list") == {"5": [6], "7": [3]}


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        ("0,1,2,3,4", NAMES),
        ("0,1", ["height", "leaves"]),
        ("plot,2019,2020", ["plot", "height", "leaves"]),
        ("2019,2020", ["height", "leaves"]),
        ("450.5,451.5,alive", ["height", "leaves", "alive"]),
        ("2024-01-31,2024-02-29", ["height", "leaves"]),
        ("soil,yes", ["soil", "alive"]),
    ],
)
def test_names_may_look_like_values(read, names, columns):
    with warnings.catch_warnings(action="error"):
        check(read(below(f"{names}\n", columns)), names.split(","), columns)


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("index", [None, "plot"])
def test_row_names_of_r_are_a_column(read, separator, index):
    table = PLANTS.set_index(index) if index else PLANTS
    frame = read(table.to_csv(sep=separator, index_label=False, quoting=2))
    assert_frame_equal(frame, table.reset_index(names="Unnamed: 0"))


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("plot,height,leaves,soil,alive\n,cm,,,\n", NAMES),
        ("plot,height,leaves,soil,alive\nWhere?,How tall?,How many?,In what?,Alive?\n", NAMES),
        ("plot,height,leaves,soil,alive\nA?,B?,C?,D?,E?\n{a},{b},{c},{d},{e}\n", NAMES),
        (",Size,,State,\nplot,height,leaves,soil,alive\n", NAMES),
        ("Place,Size,Size,State,State\nplot,height,leaves,soil,alive\n", NAMES),
        ("V1,V2,V3,V4,V5\nplot,height,leaves,soil,alive\n", NAMES),
        (
            "plot,size,,soil,alive\n,cm,n,Response,Response\n",
            ["plot", "size cm", "size n", "soil", "alive"],
        ),
        (",May,,June,\nplot,a,b,a,b\n", ["plot", "May a", "May b", "June a", "June b"]),
        ("id,May,May,June,June\nid,a,b,a,b\n", ["id", "May a", "May b", "June a", "June b"]),
    ],
)
def test_several_header_rows_give_one_name_a_column(read, top, names):
    check(read(below(top)), names)


@pytest.mark.parametrize("columns", [NAMES, NAMES[:3], NAMES[:2], ["soil", "leaves"]])
@pytest.mark.parametrize(
    "titles",
    [
        "Field trial\nNorth farm\nSpring, 2024\n\n",
        "Field trial,May 2024\n",
        "Field trial,North farm\n\n",
        "Trial:,Beans\nDate:,2024-05-01\nPlots:,40\n",
        "Trial,Beans\nDate,2024-05-01\nPlots,40\n\n",
    ],
)
def test_title_lines_are_skipped(read, titles, columns):
    check(read(below(titles + ",".join(columns) + "\n", columns)), columns, columns)


@pytest.mark.parametrize(
    "first", ["P99,absent", "Bob,absent,yes", "Bob,,", "Bob,NA,maybe", "Bob,<5,no"]
)
def test_an_unusual_first_row_is_no_header(read, first):
    columns = ["plot", "leaves", "alive"][: first.count(",") + 1]
    frame = read(below(f"{','.join(columns)}\n{first}\n", columns))
    assert (list(frame), len(frame)) == (columns, 41)


@pytest.mark.parametrize("end", ["Source: the farm\n", "\n(40 rows)\n", "Note: dry year,,,,\n"])
def test_a_footnote_is_left_out_and_named(read, end):
    with pytest.warns(ReadingWarning, match="The row at the end"):
        check(read(PLANTS.to_csv(index=False) + end), NAMES)


def test_merged_cells_of_excel(read):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    rows = [["Trial"], ["farm", "May", None, "June"], [None, "a", "b", "a", "b"]]
    rows += [
        ["east", 1, 2, 3, 4],
        [None, 5, None, 7, 8],
        [None, 2, 1, None, 3],
        ["west", 9, 8, 7, 6],
    ]
    for row in [*rows, ["Source: the farm"]]:
        book.active.append(row)
    for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:E2", "A4:A6", "B5:C5", "A8:E8"):
        book.active.merge_cells(cells)
    book.save(buffer)
    assert read(buffer.getvalue()).to_dict("list") == {
        "farm": ["east", "east", "east", "west"],
        "May a": [1, 5, 2, 9],
        "May b": [2, 5, 1, 8],
        "June a": [3, 7, None, 7],
        "June b": [4, 8, 3, 6],
    }


def test_merged_cells_of_opendocument(read):
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("n") + cell("farm"),
        cell(1) + cell("east", 'table:number-rows-spanned="2"'),
        cell(2) + "<table:covered-table-cell/>",
        cell(3) + cell("west"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read(buffer.getvalue())["farm"].tolist() == ["east", "east", "west"]


@pytest.mark.parametrize(
    "units",
    [
        "-,,-",
        ",mg/dL,",
        "-,k€,[-]",
        "---,---,---",
        "years,1000 EUR,",
        ",1 000 t,",
        "x1000€,1.000 $,",
    ],
)
@pytest.mark.parametrize("rows", [1, 30])
def test_a_row_of_few_units_is_no_data(read, units, rows):
    lines = ["age,glucose,ward", units, *(f"{30 + n},{90.5 + n},w{n % 3}" for n in range(rows))]
    with pytest.warns(UserWarning, match="header is read as 2 rows"):
        table = read("\n".join(lines).encode())
    assert (list(table), table.glucose[0], len(table)) == (lines[0].split(","), 90.5, rows)


@pytest.mark.parametrize("first", ["NA,NA,NA", "31,pending,w1", "-,88.5,-"])
def test_a_first_row_with_gaps_is_data(read, first):
    lines = ["age,glucose,ward", first, *(f"{30 + n},{90.5 + n},w{n % 3}" for n in range(30))]
    assert len(read("\n".join(lines).encode())) == 31


def test_a_round_amount_among_other_amounts_is_no_unit(read):
    lines = ["price,weight", "1000 EUR,1000 g", *(f"{990 + n} EUR,{5 * n} g" for n in range(9))]
    assert len(read("\n".join(lines).encode())) == 10
