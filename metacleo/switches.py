"""Changes to the whole process that several threads may want at once."""

import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from threading import Lock, current_thread, main_thread


class SharedSwitch:
    """The first user enters `change`, and the last one leaves it. Uses may nest and overlap."""

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._lock, self._entered, self._users = Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._entered.enter_context(self._change())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._entered.close()


@contextmanager
def signals_held() -> Iterator[None]:
    """A request to end the process takes effect after the block."""
    held: list[int] = []

    def release() -> None:
        if held:
            signal.raise_signal(held[0])

    with ExitStack() as afterwards:
        afterwards.callback(release)
        for name in ("SIGINT", "SIGTERM", "SIGHUP") if current_thread() is main_thread() else ():
            number = getattr(signal, name, None)
            if number and (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN):
                afterwards.callback(signal.signal, number, handler)
                signal.signal(number, lambda number, frame: held.append(number))
        yield


# Libraries use `catch_warnings`, which on several threads can leave another thread's filters set.
restoring_warning_filters = SharedSwitch(warnings.catch_warnings)
_ignored: ContextVar[tuple[type[Warning], ...]] = ContextVar("ignored", default=())


class _ByThread(type):
    """Makes a filter per thread: its category's subclass check runs on the thread that warns."""

    def __subclasscheck__(cls, category: type) -> bool:
        return issubclass(category, _ignored.get()) if cls is _Ignored else bool(_ignored.get())


class _Ignored(Warning, metaclass=_ByThread):
    """The warnings that this thread ignores."""


class _OfQuietThread(Warning, metaclass=_ByThread):
    """Any warning of a thread that ignores some."""


@contextmanager
def ignoring(category: type[Warning]) -> Iterator[None]:
    """Silences `category`, and all that scikit-learn warns of, on this thread alone."""
    with restoring_warning_filters():
        warnings.filterwarnings("ignore", category=_Ignored)
        warnings.filterwarnings("ignore", category=_OfQuietThread, module=r"sklearn\.")
        before = _ignored.get()
        ignore_on_this_thread(category)
        try:
            yield
        finally:
            _ignored.set(before)


def ignore_on_this_thread(category: type[Warning]) -> None:
    """For a thread that ends within the `ignoring` block of the one that started it."""
    _ignored.set((*_ignored.get(), category))
