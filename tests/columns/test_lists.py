import numpy as np
import pytest
from numpy.testing import assert_array_equal

from metacleo.errors import MetaCLEOError
from tests.columns.parsing import Column

rng = np.random.default_rng(0)
NAMES = ["new", "dark red", "tall", "old", "blue", "wide"]
TAGS = [rng.choice(NAMES, rng.integers(1, 5), replace=False).tolist() for _ in range(80)]
VECTORS = rng.normal(size=(40, 3)).round(5)


@pytest.mark.parametrize("write", [";".join, "|".join, ", ".join, list, set, str, np.array])
def test_each_tag_is_a_feature(write):
    column = Column([write(tags) for tags in [*TAGS, ["secret", "new"]]])
    names = column.parser.parsers["x"].tags
    assert sorted(names) == sorted(NAMES)
    assert column.numbers[:-1].tolist() == [[*(n in t for n in names), len(t)] for t in TAGS]
    assert b"secret" not in column.json
    new = column.read(write(["tall", "unheard"]), None).numbers
    assert new.tolist() == [[*(name == "tall" for name in names), 2], [0] * 7]


@pytest.mark.parametrize(
    "write",
    [np.array, list, tuple, str, lambda v: str(list(v)), lambda v: str(v.tolist())]
    + [lambda v, mark=mark: mark.join(map(str, v)) for mark in " ;,"],
)
def test_each_number_of_a_list_is_a_feature(write):
    column = Column([*map(write, VECTORS), None])
    assert_array_equal(column.numbers, [*VECTORS, [np.nan] * 3])
    with pytest.raises(MetaCLEOError, match="row 2, which is not a list of 3 numbers"):
        column.read([1, 2, 3], [1, 2])


def test_lists_of_many_lengths_are_summed_up():
    column = Column([vector[: 1 + row % 3] for row, vector in enumerate(VECTORS)])
    assert column.read([4, 0]).numbers.tolist() == [[2, 2, 2, 0, 4, 4, 4, 0]]


def test_places_are_no_tags():
    places = [f"{town}ville, {state}" for town in "ABCDEF" for state in ("OR", "ME", "TX")]
    assert Column(places * 5).kind == "category"


@pytest.mark.parametrize(
    "words",
    ["สินค้า ราคา จัดส่ง กล่อง บริการ ขนาด ดีมาก", "ទំនិញ តម្លៃ ដឹកជញ្ជូន ប្រអប់ សេវាកម្ម ទំហំ ល្អណាស់"],
)
def test_text_without_spaces_carries_its_words(words):
    *usual, marked = words.split()
    has_it = np.arange(200) % 2
    texts = ["".join(rng.permutation([*rng.choice(usual, 6), marked * one])) for one in has_it]
    column = Column(texts)
    assert column.kind == "text"
    topics = np.c_[column.numbers[:, :-1], np.ones(200)]
    weights = np.linalg.lstsq(topics[:150], has_it[:150])[0]
    assert ((topics[150:] @ weights > 0.5) == has_it[150:]).mean() > 0.9
