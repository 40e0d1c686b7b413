"""Cells that hold several values: new;red;tall, or a list as JSON, Python or numpy writes it."""

import json
import re

SEPARATORS = ";|,"
_BRACKETS = ("[]", "()", "{}")
_SCALAR = re.compile(r"np\.\w{1,10}\(([^()]*)\)")  # np.float64(0.5)
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;|]+(?: +[^\W\d][^\s,;|]*)*)""")


def is_list(text: str) -> bool:
    return text[:1] + text[-1:] in _BRACKETS


def items_of(text: str, separator: str) -> list[str]:
    if not is_list(text):
        return [item.strip() for item in text.split(separator.strip() or None)] if text else []
    try:
        if isinstance(items := json.loads(text, parse_float=str, parse_int=str), list):
            return ["" if item is None else str(item) for item in items]
    except ValueError, RecursionError:
        pass
    return ["".join(groups) for groups in _ITEM.findall(_SCALAR.sub(r"\1", text[1:-1]))]
