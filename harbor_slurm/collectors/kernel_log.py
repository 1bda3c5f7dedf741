"""Follows the kernel log. It never blocks, so it needs no child."""

import os
import stat
import time

from msgspec import Struct

from harbor_slurm.collectors.entry import Entry, never_absent
from harbor_slurm.model import kernel_reports, locations
from harbor_slurm.model.records import Event, Gap
from harbor_slurm.parsers import kernel_patterns, kmsg

SOURCE = "kernel"
RECORDS_PER_READ = 500  # a flood must not keep a hook waiting
LIVE = 5.0


class Cursor(Struct):
    boot: str
    position: int = -1  # the last sequence number of the device, or the bytes read of a plain file
    read_at: float | None = None


class KernelLog:
    def __init__(self, host_root: str, cursor: Cursor) -> None:
        self.cursor = cursor
        self.behind = False
        self._path = os.path.join(host_root, "dev/kmsg")
        self._patterns = kernel_patterns.load()
        self._fd: int | None = None
        self._plain = False
        self._report_ends = -1  # the last sequence number that can belong to the latest report

    def fileno(self) -> int | None:
        """What to wait on. A plain file is always readable, so it is polled instead."""
        return None if self._plain else self._fd

    def read(self, now: float) -> tuple[list[Event], list[Gap]]:
        since = min(self.cursor.read_at or now, now)
        self.behind = False
        try:
            records, lost = self._read_file() if self._open() else self._read_device()
            written = os.stat(self._path).st_mtime if self._plain else None
        except OSError as error:
            self.close()
            return [], [Gap(locations.NODE, SOURCE, since, now, f"{self._path}: {error.strerror}")]
        events = []
        for record in records:
            if record.from_kernel and (event := self._patterns.event(record.text, 0, record.since_boot)):
                event.time, event.file, event.line = self._date(record, now, written), "kmsg", record.sequence
                events += [event] if self._is_worth_sending(event, record.sequence) else []
        gaps = []
        if lost and self.cursor.read_at:
            gaps.append(Gap(locations.NODE, SOURCE, since, now, "messages were overwritten before they were read"))
        if not self.behind:
            self.cursor.read_at = now
        return events, gaps

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def _is_worth_sending(self, event: Event, sequence: int) -> bool:
        """Every event is uploaded, and may wake the server. Any warning has a call trace, which says nothing."""
        if kernel_reports.opens_a_report(event):
            self._report_ends = sequence + kernel_reports.LONGEST
        if event.name in kernel_reports.DETAILS:
            return sequence <= self._report_ends
        return event.name != "kernel.unplaced"

    def _open(self) -> bool:
        if self._fd is None:
            self._plain = stat.S_ISREG(os.stat(self._path).st_mode)
            if not self._plain:
                self._fd = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        return self._plain

    def _read_device(self) -> tuple[list[kmsg.Record], bool]:
        assert self._fd is not None
        records, lost = [], False
        for _ in range(RECORDS_PER_READ):
            try:
                data = os.read(self._fd, 8192)
            except BrokenPipeError:
                continue  # the jump in the sequence numbers tells
            except BlockingIOError:
                break
            if not data:
                raise OSError(0, "it is neither the kernel log nor a plain file")
            if (record := kmsg.parse(data)) and record.sequence > self.cursor.position:
                lost |= record.sequence > self.cursor.position + 1
                self.cursor.position = record.sequence
                records.append(record)
        else:
            self.behind = True
        return records, lost

    def _read_file(self) -> tuple[list[kmsg.Record], bool]:
        size, start = os.stat(self._path).st_size, max(self.cursor.position, 0)
        if size == start:
            return [], False
        start = start if size > start else 0
        with open(self._path, "rb") as file:
            file.seek(start)
            data = file.read(RECORDS_PER_READ * 128)
        self.behind = start + len(data) < size
        whole = data.rfind(b"\n") + 1 or (len(data) if self.behind else 0)  # a half-written line can wait
        self.cursor.position = start + whole
        return [record for line in data[:whole].split(b"\n") if (record := kmsg.parse(line))], False

    def _date(self, record: kmsg.Record, now: float, written: float | None) -> float:
        """The kernel's clock drifts by seconds, but a new record is certainly newer than the last read."""
        stamped = now - time.monotonic() + record.since_boot
        earliest, latest = self.cursor.read_at, min(written or now, now)
        if earliest is None:
            return min(stamped, latest)
        if not earliest <= stamped <= latest and (written or now - earliest < LIVE):
            stamped = latest
        return min(max(stamped, earliest), now)


ENTRY = Entry(SOURCE, never_absent, None, at_hook=True)
