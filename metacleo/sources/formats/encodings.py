"""Text in any encoding as UTF-8."""

from collections.abc import Iterator
from contextlib import contextmanager

from metacleo.errors import MetaCLEOError


def encoding_of(content: bytes) -> str:
    import chardet

    # The only letter that tells a legacy encoding may be in the last line.
    if not (name := chardet.detect(content, max_bytes=len(content) + 1)["encoding"]):
        raise MetaCLEOError("This is not text, nor any other format that metacleo reads.")
    return name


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
