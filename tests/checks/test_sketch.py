import pytest

from metacleo.checks.sketch import SKETCH_SIZE, name_sketch, version_overlap

NAMES = ["Age", "plan", "spend", "town", "joined"]


def overlap(one, other, labels=("churned", "churned")):
    return version_overlap(name_sketch(one, labels[0]), name_sketch(other, labels[1]))


def test_versions_share_the_label_and_most_names():
    assert overlap(NAMES, [name.upper() for name in NAMES[::-1]] + ["region"]) == 5 / 6
    assert overlap(NAMES, NAMES, ("churned", "upgraded")) == 0
    assert overlap(NAMES, ["Age", "plan", "height", "weight"]) == 0


@pytest.mark.parametrize("pattern", ["{}", "V{}", "feature_{}", "Unnamed: {}", "col {}"])
def test_generic_names_never_match(pattern):
    names = [pattern.format(number) for number in range(12)]
    assert overlap(names, names) == 0


def test_a_wide_table_has_a_sketch_of_fixed_size():
    names = [f"price of item {number}" for number in range(5000)]
    assert len(name_sketch(names, "churned")) == SKETCH_SIZE
    assert overlap(names, names[200:]) > 0.8
