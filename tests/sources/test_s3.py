"""The settings that reach S3, as a local HTTPS server sees them. `tests/stack` has a real store."""

import json
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pandas as pd
import pytest

from metacleo import MetaCLEOError
from metacleo.sources.writing import write_table

TABLE = pd.DataFrame({"a": [1]})
pytestmark = pytest.mark.filterwarnings("ignore:Unverified HTTPS")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        self.server.uploads.append(self.headers)
        while self.headers["Transfer-Encoding"] and self.rfile.readline() != b"0\r\n":
            pass
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(500 if "broken" in self.path else 200)
        self.send_header("Content-Length", "0")
        self.send_header("Connection", "close")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out certificate"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket, server.uploads = context.wrap_socket(server.socket, server_side=True), []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", f"https://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MLFLOW_S3_IGNORE_TLS", "true")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "test")
        yield server.uploads
        server.shutdown()


def test_an_upload_has_the_teams_encryption_or_is_not_made(uploads, monkeypatch):
    extra = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": "ours"}
    monkeypatch.setenv("MLFLOW_S3_UPLOAD_EXTRA_ARGS", json.dumps(extra))
    write_table([TABLE], "s3://bucket/scores.csv")
    monkeypatch.setenv("MLFLOW_S3_UPLOAD_EXTRA_ARGS", "{'not': 'JSON'}")
    with pytest.raises(MetaCLEOError, match="MLFLOW_S3_UPLOAD_EXTRA_ARGS"):
        write_table([TABLE], "s3://bucket/scores.csv")
    assert [one["x-amz-server-side-encryption-aws-kms-key-id"] for one in uploads] == ["ours"]


def test_a_certificate_is_checked_unless_the_user_says_not_to(uploads, monkeypatch):
    monkeypatch.delenv("MLFLOW_S3_IGNORE_TLS")
    with pytest.raises(MetaCLEOError, match="SSL"):
        write_table([TABLE], "s3://bucket/scores.csv")
    assert not uploads


@pytest.mark.parametrize("attempts", [1, 3])
def test_the_user_sets_the_number_of_attempts(uploads, monkeypatch, attempts):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", str(attempts))
    with pytest.raises(MetaCLEOError, match="500"):
        write_table([TABLE], "s3://bucket/broken.csv")
    assert len(uploads) == attempts
