"""A stand-in for a Databricks workspace: its documented rules, in front of a real MLflow server."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit

import requests

USER = "ann@example.com"
_CATALOG = "/api/2.0/mlflow/unity-catalog/"
_FILES, _FOLDERS = "/api/2.0/fs/files", "/api/2.0/fs/directories"


def _objection(path, given):
    if "/experiments/" in path and not given.get(
        "name", given.get("experiment_name", "/")
    ).startswith("/"):
        return "An experiment name must be an absolute path within the Databricks workspace."
    if not path.startswith(_CATALOG):
        return None
    if given.get("name", "a.b.c").count(".") != 2:
        return "The model's name must be catalog_name.schema_name.model_name."
    if path.endswith("search") and not re.fullmatch("name ?= ?'[^']+'", given.get("filter", "")):
        return "Unsupported filter query. Only name = '...' is supported."
    if any("." in tag.get("key", "") for tag in [given, *given.get("tags", ())]):
        return "Tag key contains reserved characters."
    return None


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        if address.path.startswith((_FILES, _FOLDERS)):
            status, content = self.of_files(unquote(address.path), body)
        else:
            given = dict(parse_qsl(address.query)) | (json.loads(body or "{}") or {})
            status, content = self.of_api(address.path, given, body)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-databricks-org-id", "1")
        self.end_headers()
        self.wfile.write(content if self.command != "HEAD" else b"")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = answer

    def of_api(self, path, given, body):
        if objection := _objection(path, given):
            return 400, {"error_code": "INVALID_PARAMETER_VALUE", "message": objection}
        if path.endswith("/databricks-config"):
            return 200, {}
        if path.endswith("/Me"):
            return 200, {"userName": USER}
        if path.endswith("model-versions/finalize"):
            found = requests.get(f"{self.server.mlflow}/api/2.0/mlflow/model-versions/get", given)
            return 200, found.json()
        found = requests.request(
            self.command,
            self.server.mlflow + self.path.replace(_CATALOG, "/api/2.0/mlflow/"),
            data=body,
            headers={"Content-Type": "application/json"},
        )
        if not (found.ok and path.startswith(_CATALOG)):
            return found.status_code, found.content
        return 200, found.json(object_hook=self.as_catalog)

    def as_catalog(self, content):
        """A version's aliases have another form there."""
        unknown = {"aliases"} if "source" in content else ()
        return {k: v for k, v in content.items() if k not in unknown}

    def of_files(self, path, body):
        files, name = self.server.files, path.removeprefix(_FILES).removeprefix(_FOLDERS)
        if self.command == "PUT":
            files[name] = body
            return 200, b""
        if path.startswith(_FILES) and name in files:
            return 200, files[name]
        inside = {
            f"{name}/{one[len(name) + 1 :].partition('/')[0]}"
            for one in files
            if one.startswith(f"{name}/")
        }
        entries = [
            {"path": one, "is_directory": one not in files, "file_size": len(files.get(one, b""))}
            for one in inside
        ]
        return (
            (200, {"contents": entries})
            if entries
            else (404, {"error_code": "NOT_FOUND", "message": name})
        )

    def log_message(self, *arguments):
        pass


@contextmanager
def databricks_server(mlflow_address):
    """Its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.mlflow, server.files = mlflow_address, {}
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
