"""Tables in databases. This file does not import SQLAlchemy, which only such a table pays for."""

import re

_URL = re.compile(r"(?!s3:|https?:|file:)[a-z][\w+]+://", re.IGNORECASE)


def is_database(place: object) -> bool:
    return isinstance(place, str) and bool(_URL.match(place))
