"""The file in which tasks move from one repository to another: JSON, and nothing that runs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from metacleo.errors import MetaCLEOError
from metacleo.repository.records import TaskRecord
from metacleo.sources.places import Place, readable, writable


class Export(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1, 2] = 2
    tasks: list[TaskRecord]


def write_export(records: list[TaskRecord], place: Place) -> None:
    without_runs = {"tasks": {"__all__": {"ensembles": {"__all__": {"run_id"}}}}}
    with writable(place) as path:
        path.write_text(Export(tasks=records).model_dump_json(exclude=without_runs), "utf-8")


def read_export(place: Place) -> list[TaskRecord]:
    try:
        with readable(place) as path:
            return Export.model_validate_json(path.read_bytes()).tasks
    except OSError as error:
        raise MetaCLEOError(f"Cannot read {str(place)!r}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise MetaCLEOError(
            f"{str(place)!r} is not a repository export in format 1 or 2. "
            f"{'.'.join(map(str, fault['loc'])) or 'The file'}: {fault['msg']}."
        ) from error
