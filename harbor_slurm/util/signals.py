"""Holds back the signals that end a program, so that none interrupts its clearing up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class HeldSignals:
    """A context in which such a signal raises KeyboardInterrupt only at the end, or at once inside `let_through`."""

    def __enter__(self) -> "HeldSignals":
        self._caught = self._open = False
        wanted = [ending for ending in _ENDINGS if signal.getsignal(ending) != signal.SIG_IGN]  # nohup means it
        in_main = threading.current_thread() is threading.main_thread()
        self._before = {ending: signal.signal(ending, self._catch) for ending in wanted if in_main}
        return self

    def _catch(self, *_: object) -> None:
        self._caught = True
        if self._open:
            self._open = False
            for ending in self._before:  # children inherit this, and a second Ctrl-C would reach them too
                signal.signal(ending, signal.SIG_IGN)
            raise KeyboardInterrupt

    @contextmanager
    def let_through(self) -> Iterator[None]:
        """Marks the work that a signal may interrupt."""
        self._open = True
        try:
            if self._caught:
                self._catch()
            yield
        finally:
            self._open = False

    def __exit__(self, raised: object, *_: object) -> None:
        for ending, handler in self._before.items():
            signal.signal(ending, handler)
        if self._caught and not raised:
            raise KeyboardInterrupt
