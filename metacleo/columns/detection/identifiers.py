"""Telling a column that names rows from one that measures them, and what else a name tells."""

import re

import numpy as np

_FEWEST_VALUES = 20  # fewer values are all distinct by chance
_PEOPLE = "account|client|customer|employee|member|patient|student|user"
_THINGS = f"{_PEOPLE}|case|order|record|row"
_ENDS_IN_ID = r"[a-z]{3,}(?<![aou])(?<!val|sol|lip|rap|hum)(?<!ac|gr|br)(?<!b)id"  # no "unpaid"
_ID_NAME = re.compile(
    rf"(?:.* )?(?:id|uid|uuid|guid|key|no|nr|number|ref|{_ENDS_IN_ID}|(?:{_THINGS})(?:id| ?num))"
    rf"|id .*|{_THINGS}|index|idx|rownames?|obs|serial|unnamed \d+"
)
_ROW_NUMBER = re.compile(r"unnamed.*|index|idx|row( ?(name|num|number|no|id)s?)?|obs|x|v 1")
_POSTCODE = "zip(?: ?code)?|post(?:al)? ?code"
_CODE_NAME = re.compile(rf"(?:.* )?(?:code|{_POSTCODE})")
_ID_SUFFIX = "(?: ?(?:id|name|code|key|no|nr|num|number))?"
_PERSON_NAME = re.compile(
    f"(?:{_PEOPLE}|applicant|borrower|device|driver|family|household|participant|person|player"
    f"|session|speaker|subject|writer){_ID_SUFFIX}"
)
_PLACE_NAME = re.compile(
    "(?:.* )?(?:airport|branch|brand|carrier|category|city|country|county|department|district"
    "|item|location|market|merchant|office|outlet|plant|post|postal|product|region|route|shop|sku"
    f"|state|station|store|supplier|town|vendor|warehouse|zone|{_POSTCODE}){_ID_SUFFIX}"
)
_BIRTH = "born|birth(?:day|date)?|dateofbirth|dob|bday|geb(?:urts|oorte)\\w*|geboren|naissance"
_BIRTH_NAME = re.compile(rf"\b(?:{_BIRTH}|nacimiento|nascimento|nascita)\b")
_DATE_NAME = re.compile(
    r"(?!.*\b(?:to date|per)\b).*(?:\b(?:date|datetime|timestamp|dt|fecha|dob|born|birthday)\b"
    r"|datum\b|(?<!up|li|di|an)date$|ed (?:at|on)$)|day$|(?:join|creat|open|clos|hir|start|end)ed$"
)
_DURATION_NAME = re.compile(r"\b(?:duration|length|elapsed|lap|pace|runtime|wait|dauer|spent)\b")


def name_words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name_words(name)))


def named_like_row_number(name: str) -> bool:
    return bool(_ROW_NUMBER.fullmatch(name_words(name)))


def named_like_code(name: str) -> bool:
    return named_like_id(name) or bool(_CODE_NAME.fullmatch(name_words(name)))


def named_like_postcode(name: str) -> bool:
    return bool(re.search(rf"\b(?:{_POSTCODE})\b", name_words(name)))


def named_like_person(name: str) -> bool:
    """Or like another entity of which new rows mostly bring new ones."""
    return bool(_PERSON_NAME.fullmatch(name_words(name)))


def named_like_place(name: str) -> bool:
    """Or like another entity that new rows mostly repeat, such as a product."""
    return bool(_PLACE_NAME.fullmatch(name_words(name)))


def named_like_birth(name: str) -> bool:
    return bool(_BIRTH_NAME.search(name_words(name)))


def named_like_date(name: str) -> bool:
    return bool(_DATE_NAME.match(name_words(name)))


def named_like_duration(name: str) -> bool:
    return bool(_DURATION_NAME.search(name_words(name)))


def nearly_unique(distinct: int, filled: int) -> bool:
    return filled >= _FEWEST_VALUES and distinct >= 0.9 * filled


def numbers_identify(name: str, values: np.ndarray) -> bool:
    """Prices and counts can be all distinct too, so it takes an id's name or a row counter."""
    if name.isdigit():  # an array's columns were put there as features
        return False
    if len(values) >= 50 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    if not named_like_id(name):
        return False
    filled = values[np.isfinite(values)]
    return bool((filled % 1 == 0).all()) and nearly_unique(len(np.unique(filled)), len(filled))
