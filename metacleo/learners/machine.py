"""What fitting needs of the machine that it runs on: a clock for its costs, and OpenMP."""

import sys
import time
from types import ModuleType

from metacleo.errors import MetaCLEOError

# Windows counts a thread's time in ticks of 15.6 ms, which is about as long as a small fit takes.
work_seconds = time.perf_counter if sys.platform == "win32" else time.thread_time


def load_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise MetaCLEOError(
            "LightGBM does not load, which usually means that OpenMP is missing. Install it with "
            "`apt-get install libgomp1` or `dnf install libgomp` on Linux, `brew install libomp` "
            f"on macOS, or the Visual C++ Redistributable on Windows. The cause: {error}"
        ) from error
    return lightgbm
