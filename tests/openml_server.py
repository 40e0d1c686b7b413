"""A local server that answers as OpenML's REST API does, for data 7 and its tasks."""

import hashlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import arff
import numpy as np

from tests.cli.commands import customers

TABLE = customers(90).set_axis(["row", "age", "plan", "spend", "label"], axis="columns")
TABLE = TABLE.assign(row=range(90), label=TABLE.label.str.lstrip("="))
TABLE.insert(0, "left", TABLE.pop("label"))  # not where a file would have it
TABLE["note"] = TABLE.left + "!"
TEST_ROWS = np.arange(0, 90, 3)
_TYPES = {"left": ["no", "yes"], "plan": ["basic", "plus", "None"], "note": ["no!", "yes!"]}
_OML = 'xmlns:oml="http://openml.org/openml"'
_UNKNOWN = f"""<oml:error {_OML}><oml:code>151</oml:code>
<oml:message>Unknown task</oml:message></oml:error>"""
_SPARSE = """@relation churn
@attribute day DATE "yyyy-MM-dd"
@attribute calls NUMERIC
@attribute left {no,yes}
@attribute late {no,yes}
@data
{0 2024-01-31, 1 2.5, 2 yes}
{0 2024-02-01, 3 yes}
"""


def _data():
    attributes = [(name, _TYPES.get(name, "NUMERIC")) for name in TABLE]
    return arff.dumps(
        {"relation": "churn", "attributes": attributes, "data": TABLE.to_numpy().tolist()}
    )


def _description(host, number, checksum):
    return f"""<oml:data_set_description {_OML}><oml:id>{number}</oml:id><oml:name>churn</oml:name>
    <oml:version>1</oml:version><oml:format>ARFF</oml:format><oml:creator>A. Maker</oml:creator>
    <oml:url>{host}/data/download/{number}/churn.arff</oml:url><oml:status>active</oml:status>
    <oml:default_target_attribute>left</oml:default_target_attribute>
    <oml:row_id_attribute>row</oml:row_id_attribute><oml:ignore_attribute>note</oml:ignore_attribute>
    <oml:md5_checksum>{checksum}</oml:md5_checksum></oml:data_set_description>"""


def _features():
    features = [
        f"<oml:feature><oml:index>{place}</oml:index><oml:name>{name}</oml:name>"
        f"<oml:data_type>{'nominal' if name in _TYPES else 'numeric'}</oml:data_type>"
        + "".join(f"<oml:nominal_value>{v}</oml:nominal_value>" for v in _TYPES.get(name, []))
        + "<oml:number_of_missing_values>0</oml:number_of_missing_values></oml:feature>"
        for place, name in enumerate(TABLE)
    ]
    return f"<oml:data_features {_OML}>{''.join(features)}</oml:data_features>"


def _task(host, number, kind, kind_name):
    return f"""<oml:task {_OML}><oml:task_id>{number}</oml:task_id>
    <oml:task_type_id>{kind}</oml:task_type_id><oml:task_type>{kind_name}</oml:task_type>
    <oml:input name="source_data"><oml:data_set><oml:data_set_id>7</oml:data_set_id>
    <oml:target_feature>left</oml:target_feature></oml:data_set></oml:input>
    <oml:input name="estimation_procedure"><oml:estimation_procedure><oml:id>6</oml:id>
    <oml:type>holdout</oml:type><oml:data_splits_url>{host}/splits.arff</oml:data_splits_url>
    <oml:parameter name="number_repeats">1</oml:parameter>
    <oml:parameter name="percentage">33</oml:parameter>
    </oml:estimation_procedure></oml:input></oml:task>"""


def _splits():
    numbers = [(name, "NUMERIC") for name in ("rowid", "repeat", "fold")]
    rows = [["TEST" if row in TEST_ROWS else "TRAIN", row, 0, 0] for row in TABLE.index]
    attributes = [("type", ["TRAIN", "TEST"]), *numbers]
    return arff.dumps({"relation": "splits", "attributes": attributes, "data": rows})


def _answers(host):
    api, data = "/api/v1/xml", _data()
    return {
        f"{api}/data/7": _description(host, 7, hashlib.md5(data.encode()).hexdigest()),
        f"{api}/data/8": _description(host, 8, "0" * 32),
        f"{api}/data/9": "<html>Down for maintenance",
        f"{api}/data/features/7": _features(),
        f"{api}/task/31": _task(host, 31, 1, "Supervised Classification"),
        f"{api}/task/32": _task(host, 32, 5, "Clustering"),
        "/data/download/7/churn.arff": data,
        "/data/download/8/churn.arff": data,
        f"{api}/data/10": _description(host, 10, hashlib.md5(_SPARSE.encode()).hexdigest())
        .replace(">ARFF<", ">Sparse_ARFF<")
        .replace(">left<", ">left,late<"),
        "/data/download/10/churn.arff": _SPARSE,
        f"{api}/data/11": _description(host, 11, "0" * 32).replace(
            "<oml:status>", f"<oml:parquet_url>{host}/11.pq</oml:parquet_url><oml:status>"
        ),
        "/11.pq": TABLE.to_parquet(),
        "/splits.arff": _splits(),
    }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.answers.get(self.path.partition("?")[0])
        self.send_response(200 if body else 412)
        self.send_header("Content-Type", "text/xml; charset=utf-8")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else (body or _UNKNOWN).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def openml_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        host = f"http://127.0.0.1:{server.server_port}"
        server.api, server.answers, server.requests = f"{host}/api/v1/xml", _answers(host), []
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
