"""Keeps track of the jobs that are running on this node."""

import os
from contextlib import suppress

from msgspec import Struct

from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.util.disk import recall, remember


class _Open(Struct):
    boot: str
    call: JobEvent


class OpenJobs:
    """The start of each running job, with a file for each so that a restarted recorder and the one-shot hooks agree."""

    def __init__(self, folder: str, boot: str) -> None:
        self._folder, self._boot = folder, boot
        self._unsaved: set[str] = set()
        self._changed = 0
        self.calls: dict[str, JobEvent] = {}

    def reload(self) -> bool:
        """Reads the files again if the folder has changed, and returns whether it had."""
        try:
            changed = os.stat(self._folder).st_mtime_ns
            if changed == self._changed:
                return False
            self._changed, names = changed, os.listdir(self._folder)
        except OSError:
            return False
        calls = {job: call for job, call in self.calls.items() if job in self._unsaved}
        for name in filter(str.isdecimal, names):
            saved = recall(f"{self._folder}/{name}", _Open)
            if saved and saved.boot == self._boot:
                calls[saved.call.job] = saved.call
            else:
                self._remove(name)
        self.calls = calls
        return True

    def note(self, call: JobEvent) -> None:
        """Opens a job at its start. At its end, closes it and adds to the event what was noted at the start."""
        if call.hook == "epilog":
            saved = None if call.job in self.calls else recall(f"{self._folder}/{call.job}", _Open)
            prolog = saved.call if saved and saved.boot == self._boot else self.calls.get(call.job)
            call.sizes, call.began = (prolog.sizes, prolog.called) if prolog else (None, None)
            self.discard(call.job)
            return
        self.calls[call.job] = call
        if not remember(f"{self._folder}/{call.job}", _Open(self._boot, call)):
            self._unsaved.add(call.job)

    def discard(self, job: str) -> None:
        self.calls.pop(job, None)
        self._unsaved.discard(job)
        self._remove(job)

    def _remove(self, job: str) -> None:
        with suppress(OSError):
            os.unlink(f"{self._folder}/{job}")
