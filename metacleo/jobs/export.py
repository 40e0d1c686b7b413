"""The export job: a winner as one ONNX file."""

from metacleo.errors import Notice, notice
from metacleo.loading import load_for_predicting
from metacleo.runtime.export import standalone_graph
from metacleo.sources.places import Place, check_destination, writable


def export(model_uri: str, file: Place) -> list[Notice]:
    """Writes `file`, and returns what its user should know."""
    check_destination(file, [])
    model = load_for_predicting(model_uri)
    content = standalone_graph(model.predictor)
    with writable(file) as path:
        path.write_bytes(content)
    notices = []
    if model.predictor.lookup:
        message = (
            "The lookup of copied rows is left out, so an exact copy of a training row is scored "
            "like any other row."
        )
        notices.append(notice("duplicates", message))
    if model.holds_rows:
        message = "The file holds rows of the table: share it only as you would share the table."
        notices.append(notice("rows", message))
    return notices
