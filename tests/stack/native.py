"""The stack of docker/compose.yaml without containers: the same scripts, on free ports."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
import yaml

from tests.servers import free_ports, running, wait_until

DOCKER = Path(__file__).parents[2] / "docker"


@dataclass
class Stack:
    folder: Path
    address: str
    secrets: dict
    s3: dict  # what a client needs to reach S3 itself
    database: dict  # likewise for PostgreSQL

    def login(self, name):
        return {
            "MLFLOW_TRACKING_URI": self.address,
            "MLFLOW_TRACKING_USERNAME": name,
            "MLFLOW_TRACKING_PASSWORD": self.secrets["ADMIN_PASSWORD" if name == "admin" else name],
        }

    def as_admin(self, *words, **more):
        environment = _environment(self.login("admin") | more)
        subprocess.run(list(map(str, words)), env=environment, cwd=self.folder, check=True)


def _environment(added):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **added}


def _of_server(setting):
    """As the Compose file has it, with the defaults of its variables."""
    services = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]
    return re.sub(r"\$\{\w+:-(.*?)\}", r"\1", services["mlflow"]["environment"][setting])


def postgres_program(name):
    debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debians[-1]) if debians else shutil.which(name)


@contextmanager
def native_stack():
    with TemporaryDirectory(ignore_cleanup_errors=True) as name, ExitStack() as started:
        folder = Path(name)
        folder.chmod(0o755)
        subprocess.run(["sh", DOCKER / "make-secrets.sh", folder / ".env"], check=True)
        secrets = dict(line.split("=") for line in (folder / ".env").read_text().split())
        log = started.enter_context((folder / "servers.log").open("w"))
        output = {"stdout": log, "stderr": log, "cwd": folder}
        s3 = started.enter_context(_s3(folder / "s3", secrets, output))
        database = started.enter_context(postgres(folder / "postgres", secrets, output))
        (port,) = free_ports(1)
        settings = {
            "MLFLOW_AUTH_ADMIN_PASSWORD": secrets["ADMIN_PASSWORD"],
            "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets["SESSION_KEY"],
            "MLFLOW_WORKERS": "1",
            "MLFLOW_SERVER_ALLOWED_HOSTS": _of_server("MLFLOW_SERVER_ALLOWED_HOSTS"),
        }
        command = ["sh", DOCKER / "start-server.sh", f"--port={port}"]
        environment = _environment(s3 | database | settings)
        server = started.enter_context(running(command, env=environment, **output))
        address = f"http://127.0.0.1:{port}"
        try:
            wait_until(lambda: _is_healthy(f"{address}/health"), server)
        except AssertionError as error:
            error.add_note((folder / "servers.log").read_text()[-3000:])
            raise
        yield Stack(folder, address, secrets, s3, database)


@contextmanager
def _s3(folder, secrets, output):
    folder.mkdir()
    parts = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(parts, free_ports(len(parts)), strict=True))
    client = {
        "AWS_ACCESS_KEY_ID": secrets["S3_ACCESS_KEY"],
        "AWS_SECRET_ACCESS_KEY": secrets["S3_SECRET_KEY"],
        "MLFLOW_S3_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
    }
    command = ["sh", DOCKER / "start-s3.sh", *(f"-{part}={port}" for part, port in ports.items())]
    environment = _environment(client | {"S3_FOLDER": str(folder)})
    with running(command, env=environment, **output) as server:
        wait_until(lambda: _is_healthy(f"{client['MLFLOW_S3_ENDPOINT_URL']}/healthz"), server)
        yield client


@contextmanager
def postgres(folder, secrets, output):
    folder.mkdir()
    options = dict(output)
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        shutil.chown(folder, "nobody")
        options["user"] = "nobody"
    (password := folder / "password").write_text(secrets["POSTGRES_PASSWORD"])
    data, (port,) = folder / "data", free_ports(1)
    create = [
        "-D",
        data,
        "-U",
        "mlflow",
        "-A",
        "scram-sha-256",
        "-E",
        "UTF8",
        f"--pwfile={password}",
    ]
    subprocess.run([postgres_program("initdb"), "--no-sync", *create], check=True, **options)
    client = {
        "PGHOST": "127.0.0.1",
        "PGPORT": str(port),
        "PGUSER": "mlflow",
        "PGPASSWORD": secrets["POSTGRES_PASSWORD"],
        "MLFLOW_BACKEND_STORE_URI": f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/mlflow",
    }
    command = [
        postgres_program("postgres"),
        "-D",
        data,
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-k",
        folder,
    ]
    with running(command, port, **options) as server:
        createdb = [postgres_program("createdb"), "mlflow"]
        wait_until(
            lambda: not subprocess.call(createdb, env=_environment(client), **output), server
        )
        try:
            yield client
        finally:  # its backends leave the process group, and it holds shared memory
            server.send_signal(signal.SIGQUIT)
            server.wait()


def _is_healthy(address):
    try:
        return requests.get(address, timeout=5).ok
    except requests.RequestException:
        return False
