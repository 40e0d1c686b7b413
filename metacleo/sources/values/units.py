"""Amounts with units, such as 72.4 kg or 5 ft 11 in, and durations, such as 37:05."""

import re
from dataclasses import dataclass

from metacleo.sources.values.cells import fold
from metacleo.sources.values.numerals import read_number

_MAX_CHARACTERS = 60
_AMOUNT = r"[-+\u2212]?(?:[a-z]{0,2}\$|[€£¥₹])? ?[.,]?\d(?:[.,]?\d|[ ']\d{3})*+(?:e[-+]?\d+)?"
_WORD = r"(?:[^\W\d]|[°%])(?:[^\W\d]|[°%./])*+(?:\^?[23](?![\d.,]| ?[^\W\d]))?"
_CLOCK = r"[-+]?\d+(?::[0-5]\d){1,2}(?:[.,]\d+)?"
_TERM = re.compile(
    rf"(?:({_CLOCK})|({_AMOUNT}) ?({_WORD}(?: (?!and ){_WORD})?|''|['\"]))(?:,? (?:and )?)?"
)
_ISO_DURATION = re.compile(r"p((?:\d+[ymwd])*)(?:t((?:[\d.]+[hms])+))?")
_NEXT_UNITS = {"h": "min", "min": "s", "'": "in", "ft": "in"}
_LAST_UNIT_LEFT_OUT = re.compile(rf"(\d+) ?({'|'.join(_NEXT_UNITS)}) ?([0-5]?\d)")  # 1h30, 5'11
_ANY_UNIT = re.compile(
    rf"({_AMOUNT})((?: 10[*^]| ?[^\d\s.,:/+@_#-])\S{{0,20}}(?: per \w+)?)"
)  # €/m²
_UNIT_FIRST = re.compile(rf"([a-z]{{1,3}})(?:\. ?| )({_AMOUNT})")
FIRST = "<"  # starts the key of a unit that stands before its amount, as in Rs. 500
CLOCK = ":"  # stands for the unit of 37:05 and 1:02:03, whose amounts are seconds


def terms_of(text: str) -> list[tuple[str, str]]:
    """Each amount with its unit. None at all, unless they make up the whole of `text`."""
    if len(text) > _MAX_CHARACTERS:
        return []
    text = fold(text)
    if iso := _ISO_DURATION.fullmatch(text):
        days, clock = iso.groups("")
        text = " ".join(re.findall(r"[\d.]+[a-z]+", days.replace("m", "mo") + clock))
    if terms := _sum_of_terms(text):
        return terms
    if found := _LAST_UNIT_LEFT_OUT.fullmatch(text):
        return [(found[1], found[2]), (found[3], _NEXT_UNITS[found[2]])]
    if found := _ANY_UNIT.fullmatch(text):
        return [(found[1].upper(), unit_key(found[2]))]
    found = _UNIT_FIRST.fullmatch(text)
    return [(found[2], FIRST + found[1])] if found else []


def _sum_of_terms(text: str) -> list[tuple[str, str]]:
    terms, start = [], 0
    while start < len(text):
        if not (found := _TERM.match(text, start)):
            return []
        clock, amount, unit = found.groups()
        terms.append((clock, CLOCK) if clock else (amount.upper(), unit_key(unit)))
        start = found.end()
    return terms


def unit_key(unit: str) -> str:
    """The same for "sq. ft" and "sqft", and for "lbs" and "lb"."""
    key = re.sub(r"[ .^]", "", unit)
    return key.removesuffix("s") if len(key) > 2 and not key.endswith("/s") else key


@dataclass(frozen=True)
class Units:
    """How one column writes its amounts. A bare number is in `name` already."""

    name: str
    scales: dict[str, tuple[float, float]]  # the factor and the offset from each unit to that one

    def read(self, text: str) -> tuple[float, ...]:
        """As `read_number`."""
        terms = terms_of(text)
        if not terms or any(unit not in self.scales for _, unit in terms):
            return read_number(text)
        point = comma = 0.0
        for place, (amount, unit) in enumerate(terms):
            factor, offset = self.scales[unit]
            if place and amount[0] not in "+-" and terms[0][0][0] in "-\u2212":
                factor = -factor  # -1h 30m, unlike pandas' -1 days +23:00:00
            first, second = (_seconds(amount),) * 2 if unit == CLOCK else read_number(amount)
            point, comma = point + first * factor + offset, comma + second * factor + offset
        return point, comma


def _seconds(clock: str) -> float:
    fields = clock.lstrip("+-").replace(",", ".").split(":")
    total = sum(float(field) * 60**power for power, field in enumerate(reversed(fields)))
    return -total if clock[0] == "-" else total
