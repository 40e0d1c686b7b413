"""How a worker process starts. It imports this, so nothing here may be slow to import."""

import os
import signal
import time
from threading import Thread


def prepare(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, which would hold its pipes open."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
