"""The units in which a column writes its amounts. A model stores those of their dimension."""

import re
from collections import Counter

import numpy as np

from metacleo.columns.detection.identifiers import named_like_code, named_like_duration
from metacleo.columns.five_rows import MIN_ROWS
from metacleo.sources.values.ambiguous_values import FEW_VALUES, spread
from metacleo.sources.values.cells import Cells
from metacleo.sources.values.numerals import read_number
from metacleo.sources.values.units import CLOCK, FIRST, Units, terms_of, unit_key

_FOOT, _POUND, _YEAR = 0.3048, 453.59237, 365.25 * 86_400
# The size of each unit, under all its names. An "m" alone is a metre, since length comes first.
_SIZES: list[dict[str, float]] = [
    {
        **{"μg mcg ug": 1e-6, "mg": 1e-3, "g gm gr gram \u0433": 1, "kg kilo kilogram кг": 1e3},
        **{"t tonne": 1e6, "oz ounce": _POUND / 16, "lb pound": _POUND, "stone": 14 * _POUND},
    },
    {
        **{"nm": 1e-9, "μm": 1e-6, "mm мм": 1e-3, "cm см": 0.01, "m meter metre м": 1},
        **{"km kilometer kilometre км": 1e3, "in inch inches \" ''": _FOOT / 12},
        **{"ft foot feet '": _FOOT, "yd yard": 3 * _FOOT, "mi mile": 5280 * _FOOT},
    },
    {
        **{"ns": 1e-9, "μs us": 1e-6, "ms": 1e-3, f"s sec second {CLOCK}": 1, "min m minute": 60},
        **{"h hr hour std": 3600, "d day": 86_400, "w wk week": 7 * 86_400},
        **{"mo mon mth month": _YEAR / 12, "y yr year": _YEAR},
    },
    {
        **{"": 1, "k thousand": 1e3, "lakh lac": 1e5, "m mn mio million": 1e6, "cr crore": 1e7},
        **{"b bn billion": 1e9},
    },
    {"ml cc cm3": 1e-3, "cl": 0.01, "dl": 0.1, "l ltr liter litre": 1, "hl": 100, "m3": 1e3},
    {
        **{"cm2": 1e-4, "m2 sqm sqmeter sqmetre": 1, "ha hectare": 1e4, "km2 sqkm": 1e6},
        **{"ft2 sqft sqfeet": _FOOT**2, "yd2 sqyd sqyard": 9 * _FOOT**2, "acre": 43_560 * _FOOT**2},
    },
    {"km/h kmh kph kmph": 1, "m/s": 3.6, "mph": 1.609344, "kn kt knot": 1.852},
    {
        **{"b byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
        **{"kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40},
    },
    {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    {"w watt": 1, "kw": 1e3, "hp bhp": 745.69987, "ps": 735.49875},
    {"j": 1, "kj": 1e3, "kcal": 4184, "wh": 3600, "kwh": 3.6e6},
    {"pa": 1, "hpa mbar": 100, "kpa": 1e3, "bar": 1e5, "psi": 6894.757, "mmhg": 133.322},
    {"°c c celsius": 1, "°f f fahrenheit": 5 / 9},
]
_DIMENSIONS = [
    {unit_key(name): size for names, size in sizes.items() for name in names.split(" ")}
    for sizes in _SIZES
]
_ZEROS = dict.fromkeys(("°f", "f", "fahrenheit"), -160 / 9)
_PAST_MIDNIGHT = re.compile(r"-|2[5-9]|[3-9]\d|\d{3}|\d+:\d\d[.,]")
_TIME_OF_DAY = {"am", "pm"}


def unit_counts(cells: Cells) -> Counter[tuple[str, ...]]:
    """The rows that have each sequence of units."""
    counts: Counter[tuple[str, ...]] = Counter()
    if _shows_units(spread(cells.texts, 50)):
        for text, count in zip(cells.texts, cells.counts.tolist(), strict=True):
            if terms := terms_of(text):
                counts[tuple(unit for _, unit in terms)] += count
    return counts


def _shows_units(glance: list[str]) -> bool:
    """Spares most columns the reading of every value. 5% and 5 € are numbers as they are."""
    found = [terms_of(text) for text in glance if np.isnan(read_number(text)).all()]
    units = Counter(terms[0][1] for terms in found if terms)
    return len(units) <= max(5, units.total() / 3) and any(
        not unit.startswith(FIRST) or _is_currency(unit[1:]) for unit in units
    )


def fit_units(cells: Cells, is_number: bool = False) -> Units | None:
    """Of the dimension that most rows have. `is_number`: the user or the dtype says so."""
    counts = unit_counts(cells)
    if not counts:
        return None
    commonest = min(counts, key=lambda units: (-counts[units], units))
    if not is_number and not _are_amounts(cells, counts, commonest):
        return None

    def rows_in(sizes: dict[str, float]) -> int:
        return sum(count for units, count in counts.items() if set(units) <= set(sizes))

    name, are_millions = commonest[0], any(text.endswith("M") for text in spread(cells.texts, 50))
    dimensions = sorted(_DIMENSIONS, key=lambda sizes: are_millions and "" not in sizes)
    sizes = max([*dimensions, {name: 1.0}], key=rows_in)
    is_unknown = len(sizes) == 1  # so the model would store a word of the cells
    if is_unknown and (counts[commonest] < MIN_ROWS or _has_milli_and_mega(cells, name)):
        return None
    if CLOCK in sizes and any(len(units) > 1 or units == (CLOCK,) for units in counts):
        return durations()
    return _converting_to(
        "" if "" in sizes else name if name in sizes else next(iter(sizes)), sizes
    )


def durations() -> Units:
    return _converting_to("s", next(sizes for sizes in _DIMENSIONS if CLOCK in sizes))


def _converting_to(name: str, sizes: dict[str, float]) -> Units:
    size, zero = sizes[name], _ZEROS.get(name, 0)
    scales = {unit: (sizes[unit] / size, (_ZEROS.get(unit, 0) - zero) / size) for unit in sizes}
    return Units(name, scales)


def _are_amounts(cells: Cells, counts: Counter[tuple[str, ...]], units: tuple[str, ...]) -> bool:
    """Rather than times of day, or names such as 4G, 2nd and 12b."""
    if units == (CLOCK,):
        return named_like_duration(cells.name) or _are_durations(cells)
    if named_like_code(cells.name) or (units[0][0] == FIRST and not _is_currency(units[0][1:])):
        return False
    texts = [text for text in cells.texts if text]
    filled = sum(n for text, n in zip(cells.texts, cells.counts.tolist(), strict=True) if text)
    is_known = any(set(units) <= set(sizes) for sizes in _DIMENSIONS)
    if units[-1] in _TIME_OF_DAY or counts.total() < filled * (0.05 if is_known else 0.5):
        return False
    if is_known and (len(units) > 1 or len(units[0]) > 1):
        return True
    is_spaced = all(" " in text for text in spread(texts, 50) if terms_of(text))
    return len(texts) > (2 if is_spaced else FEW_VALUES / 2)


def _are_durations(cells: Cells) -> bool:
    """Whether a clock would not show these, or only in the night and the morning."""
    clocks = [text for text in cells.texts if ":" in text]
    if any(map(_PAST_MIDNIGHT.match, clocks)):
        return True
    hours = {int(found[0]) for text in clocks if (found := re.match("[0-9]+", text))}
    return bool(cells.spelled.any() and hours) and min(hours) < 5 and max(hours) < 12


def _is_currency(word: str) -> bool:
    from babel.numbers import is_currency

    return word in ("rs", "rp", "rm", "fr") or is_currency(word.upper())


def _has_milli_and_mega(cells: Cells, unit: str) -> bool:
    """Units are read in any letter case, which would make one of mW and MW."""
    found = (re.search(r"[\d ]([mM])[A-Z]", text) for text in cells.texts)
    return unit.startswith("m") and len({match[1] for match in found if match}) > 1
