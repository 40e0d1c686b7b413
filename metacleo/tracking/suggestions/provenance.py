"""Who made a run, with what, and from which data."""

import json
from pathlib import Path

from metacleo.ensembles.winners.plan import installed_versions
from metacleo.sources.fetching import is_named
from metacleo.sources.locations import Data, places_of, public_words
from metacleo.sources.places import STANDARD_INPUT
from metacleo.tracking.runs import RunData

DATA = "metacleo.data"
_LONGEST_TAG = 4000


def full_locations(data: Data) -> list[str]:
    """Every file that was read, by its whole path or URI, without any password."""
    return [
        word
        if word == STANDARD_INPUT or is_named(word) or "://" in word
        else str(Path(word).expanduser().absolute())
        for word in public_words(places_of(data) or data)
    ]


def with_provenance(start: RunData, data: Data) -> RunData:
    locations, versions = full_locations(data), installed_versions()
    tags = {
        "metacleo.version": versions["metacleo"],
        DATA: "\n".join(locations)[:_LONGEST_TAG],
    }
    file = json.dumps({"data": locations, "versions": versions}, indent=1)
    return start.model_copy(
        update={"tags": start.tags | tags, "files": start.files | {"provenance.json": file}}
    )
