"""A second process for a command's profile and charts.

A command spends its first seconds importing libraries on one core. This process meanwhile imports
those of the report on another, and later works while the command saves its model. It takes one
pickled call from a pipe, so it ends with the command, however that ends.
"""

import gc
import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:  # the process is to start before pandas is imported
    from pandas import DataFrame

_MOST_BYTES = 50e6
_NEEDED = (
    "metacleo.report.sections",
    "pymfe.mfe",
    "matplotlib.figure",
    "matplotlib.backends.backend_svg",
    "lightgbm",
)


class SpareProcess:
    def __init__(self) -> None:
        words = [sys.executable, "-P", "-m", __name__]  # -P: no module of the current folder
        self.process = Popen(words, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self._talking = ThreadPoolExecutor(1)

    def if_suited_to(self, table: DataFrame) -> Self | None:
        """A large table is not copied, and its fit gets back the memory of this process."""
        if table.memory_usage(deep=True).sum() <= _MOST_BYTES:
            return self
        self.close()
        return None

    def start[T](self, work: Callable[[], T]) -> Callable[[], T]:
        """Returns the call that waits for the result. Work that fails there is done by that call.

        So a fault of the work itself is raised here, as if there were no other process.
        """
        try:
            talk = self._talking.submit(self.process.communicate, pickle.dumps(work))
        except Exception:  # noqa: BLE001  (another package's learner can raise anything)
            return work

        def result() -> T:
            answer = talk.result()[0]
            return work() if self.process.returncode else pickle.loads(answer)

        return result

    def close(self) -> None:
        with self.process:
            self.process.kill()
            self._talking.shutdown()


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not reach the pipe
    gc.disable()  # it would search the libraries' objects, none of which is garbage
    for name in _NEEDED:
        import_module(name)
    from metacleo.training.workers import workers

    with workers(1):  # their first start is slow
        pass
    gc.freeze()
    gc.enable()
    with answers:
        pickle.dump(pickle.load(sys.stdin.buffer)(), answers)
    os._exit(0)  # the command would wait while the libraries are taken apart


if __name__ == "__main__":
    _serve()
