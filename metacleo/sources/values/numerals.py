"""Numbers as people write them."""

import re
from collections.abc import Iterable
from math import nan

MARKS = ("point", "comma")  # the decimal marks, in the order of `read_number`'s answers

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|zł)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?)\s?(?P<currency>{_CURRENCY})?\s?(?P<inner_sign>[-(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<power>[-+]?[0-9]{1,3}))?"
    rf"\s?(?P<unit>%|{_CURRENCY})?(?P<close>\)?)"
)
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+))(?:\.\d*)?")
_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ ']\d{3})+))(?:,\d+)?")
_TYPOGRAPHY = str.maketrans("\u2212\u2019\u00a0\u202f\u2009", "-'   ")
_TYPOGRAPHY |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms
_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
# Digits that would lose something as a number: leading zeros, a dialling prefix, sheer length.
CODE = re.compile(r"0[0-9]+|\+[0-9]{8,}|[0-9]{19,}")
MOST_VERSIONS = 200


def read_number(text: str) -> tuple[float, float]:
    """What `text` is with a decimal point and with a decimal comma; NaN where it is no number."""
    found = _NUMBER.fullmatch(text if text.isascii() else text.translate(_TYPOGRAPHY))
    if not found:
        word = _WORDS.get(text.lower(), nan)
        return word, word
    sign, currency, inner_sign, digits, power, unit, close = found.groups()
    sign += inner_sign
    if len(sign) > 1 or (sign == "(") != bool(close):
        return nan, nan
    minus = "-" if sign in ("-", "(") else ""  # accountants put a loss in brackets
    exponent = int(power or 0) - 2 * (unit == "%")
    bare = digits.replace(" ", "").replace("'", "")
    point = comma = nan
    if _WITH_POINT.fullmatch(digits):
        point = float(f"{minus}{bare.replace(',', '')}e{exponent}")
    if point == point and currency in ("$", "£") and "," in digits:
        return point, nan  # $1,234 is never a dollar and a bit
    if _WITH_COMMA.fullmatch(digits) and not (power and "." in digits):
        comma = float(f"{minus}{bare.replace('.', '').replace(',', '.')}e{exponent}")
    return point, comma


def are_versions(texts: list[str], counts: Iterable[int]) -> bool:
    """Whether 1.10 stands beside 1.1 as another value, since 1.2 and the like have no such twin."""
    if len(texts) > MOST_VERSIONS:
        return False
    rows = dict(zip(texts, counts, strict=True))
    short = [text for text in rows if re.fullmatch(r"\d+\.[1-9]", text)]
    twins = {text: sorted((rows[text], rows[f"{text}0"])) for text in short if f"{text}0" in rows}
    return len(twins) <= max(1, len(short) / 2) and any(
        not text.endswith("5") and (fewer >= 5 or 10 * fewer > more)  # 2.50 is a price
        for text, (fewer, more) in twins.items()
    )


def dots_mark_thousands(texts: list[str]) -> bool:
    """Of numbers that may have either mark: no program writes fractions as both 950 and 1.230."""
    dotted = [found[0] for text in texts if (found := re.search(r"\.\d{3}", text))]
    has_whole = any("." not in text and re.search("[1-9]", text) for text in texts)
    return has_whole and (len(dotted) >= 30 or any(text.endswith("0") for text in dotted))
