"""Programs that listen on a free port of this machine for as long as a test needs them."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread

MLFLOW = [sys.executable, "-m", "mlflow"]
METACLEO = [sys.executable, "-c", "from metacleo.cli import main; main(prog_name='metacleo')"]


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


def wait_until(condition, *processes, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert all(process.poll() is None for process in processes), "a program ended early"
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def running(words, port=None, **options):
    process = subprocess.Popen([str(word) for word in words], start_new_session=True, **options)
    try:
        wait_until(lambda: port is None or listens(port), process)
        yield process
    finally:
        kill(process)


@contextmanager
def serving(*words, **options):
    """An MLflow command that serves HTTP, and its address."""
    (port,) = free_ports(1)
    lean = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running([*MLFLOW, *words, "--workers=1", f"--port={port}"], port, env=lean, **options):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def relay(address):
    """A way to `address` that a test can cut, and the function that cuts it."""
    target, opened = ("127.0.0.1", int(address.rpartition(":")[2])), []
    listener = socket.create_server(("127.0.0.1", 0))

    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def accept():
        with suppress(OSError):
            while True:
                pair = listener.accept()[0], socket.create_connection(target)
                opened.extend(pair)
                for ends in (pair, pair[::-1]):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=copy, args=ends, daemon=True).start()

    def cut():
        for one in (listener, *opened):
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    Thread(target=accept, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", cut
    finally:
        cut()
