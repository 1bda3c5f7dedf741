"""Holds back the signals that end a program, so that none interrupts its clearing up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class HeldSignals:
    """One that comes becomes a KeyboardInterrupt: at once within `let_through`, else at the end."""

    def __enter__(self) -> "HeldSignals":
        self._caught = self._open = False
        wanted = [ending for ending in _ENDINGS if signal.getsignal(ending) != signal.SIG_IGN]  # nohup means it
        in_main = threading.current_thread() is threading.main_thread()
        self._before = {one: signal.signal(one, self._catch) for one in wanted if in_main}
        return self

    def _catch(self, *_: object) -> None:
        self._caught = True
        if self._open:
            self._open = False
            for one in self._before:  # inherited by scontrol, which a second Ctrl-C would reach too
                signal.signal(one, signal.SIG_IGN)
            raise KeyboardInterrupt

    @contextmanager
    def let_through(self) -> Iterator[None]:
        self._open = True
        try:
            if self._caught:
                self._catch()
            yield
        finally:
            self._open = False

    def __exit__(self, raised: object, *_: object) -> None:
        for one, handler in self._before.items():
            signal.signal(one, handler)
        if self._caught and not raised:
            raise KeyboardInterrupt
