"""Where predictions go: a file, an object in S3, or a table of a database."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from metacleo.errors import MetaCLEOError
from metacleo.sources.databases import is_database
from metacleo.sources.locations import Data, Place, as_given, described
from metacleo.sources.places import check_destination
from metacleo.sources.writing import Parts, check_format, write_table


def check_output(
    output: Place | None, if_exists: str | None, data: Data, read_options: Mapping[str, Any]
) -> None:
    """Refuses, before any slow work, what `write_output` could not or must not do."""
    if if_exists and not is_database(output):
        raise MetaCLEOError("--if-exists is for an --output that is a table in a database.")
    if output and is_database(output):
        from metacleo.sources.databases.address import Address
        from metacleo.sources.databases.writing import check_table

        addresses = [Address.of(str(place)) for place in as_given(data) if is_database(place)]
        inputs = [address.with_table(read_options.get("table")) for address in addresses]
        with _faults_of(output):
            check_table(str(output), if_exists, inputs)
    elif output:
        check_format(output)
        check_destination(output, [data])


def write_output(parts: Parts, output: Place, if_exists: str | None = None) -> None:
    if not is_database(output):
        write_table(parts, output)
        return
    from metacleo.sources.databases.writing import write_rows

    with _faults_of(output):
        write_rows(parts, str(output), if_exists)


@contextmanager
def _faults_of(output: Place) -> Iterator[None]:
    name = described(output)
    try:
        yield
    except MetaCLEOError as error:
        raise MetaCLEOError(f"Cannot write to {name}. {error}") from None
