"""Text in any encoding as UTF-8."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa

from metacleo.errors import MetaCLEOError

_ENOUGH_BYTES = 2**16


def encoding_of(content: bytes) -> str:
    import chardet

    # The only letter that tells a legacy encoding may be in the last line.
    telling = _ENOUGH_BYTES if _is_valid_utf8(content) else len(content) + 1
    if not (name := chardet.detect(content, max_bytes=telling)["encoding"]):
        raise MetaCLEOError("This is not text, nor any other format that metacleo reads.")
    return name


def _is_valid_utf8(content: bytes) -> bool:
    """By Arrow, which copies nothing and is several times as fast as decoding."""
    ends = pa.array([0, len(content)], pa.int64()).buffers()[1]
    text = pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(content))
    with suppress(pa.ArrowInvalid):
        text.validate(full=True)
        return True
    return False


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that it had. Unless that is given, it is detected."""
    name = encoding or encoding_of(content)
    if not encoding and name in ("ascii", "utf-8"):
        return content, name  # a copy would cost a tenth of the whole reading
    with decoding(name):
        return content.decode(name).removeprefix("\ufeff").encode(), name


def encoding_notes(detected: str) -> tuple[str, ...]:
    """A note, if the encoding is one that bytes cannot prove."""
    if detected.lower().startswith(("utf", "ascii")):
        return ()
    return (
        f"The text is read as {detected}. If its letters come out wrong, set encoding "
        "(--encoding).",
    )


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        raise MetaCLEOError(
            f"The text cannot be read as {name}: {error}. Set encoding (--encoding)."
        ) from error
