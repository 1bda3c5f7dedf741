"""Follows the kernel log. It never blocks, so it needs no child."""

import os
import stat
import time
from typing import NamedTuple

from msgspec import Struct

from harbor_slurm.collectors.entry import Entry, never_absent
from harbor_slurm.model import kernel_reports, locations
from harbor_slurm.model.records import Event, Gap
from harbor_slurm.parsers.log_patterns import kernel_patterns
from harbor_slurm.parsers.text import kmsg

SOURCE = "kernel"
RECORDS_PER_READ = 500  # a flood must not keep a hook waiting
LIVE = 5.0


class Cursor(Struct):
    """How far the log of one boot has been read. Its keys are a stored format."""

    boot: str
    position: int = -1  # the last sequence number of the device, or the bytes read of a plain file
    read_at: float | None = None


class _Batch(NamedTuple):
    """What one read of the log gave."""

    records: list[kmsg.Record]
    lost: bool = False  # the kernel overwrote records before they were read
    behind: bool = False  # more are waiting
    written: float | None = None  # the time of the last write, where that is known


class _KmsgDevice:
    """Reads the kernel's own /dev/kmsg, which gives one record at each read."""

    def __init__(self, path: str) -> None:
        self._fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def fileno(self) -> int | None:
        return self._fd

    def read(self, cursor: Cursor) -> _Batch:
        records: list[kmsg.Record] = []
        lost = False
        for _ in range(RECORDS_PER_READ):
            try:
                data = os.read(self._fd, 8192)
            except BrokenPipeError:
                continue  # the jump in the sequence numbers tells
            except BlockingIOError:
                return _Batch(records, lost)
            if not data:
                raise OSError(0, "it is neither the kernel log nor a plain file")
            if (record := kmsg.parse(data)) and record.sequence > cursor.position:
                lost |= record.sequence > cursor.position + 1
                cursor.position = record.sequence
                records.append(record)
        return _Batch(records, lost, behind=True)

    def close(self) -> None:
        os.close(self._fd)


class _KmsgFile:
    """Reads a plain file that has one kmsg record on each line, as under a `host_root` that is not a real machine."""

    def __init__(self, path: str) -> None:
        self._path = path

    def fileno(self) -> int | None:
        return None  # a plain file is always readable, so it is polled

    def read(self, cursor: Cursor) -> _Batch:
        size, start = os.stat(self._path).st_size, max(cursor.position, 0)
        if size == start:
            return _Batch([])
        start = start if size > start else 0
        with open(self._path, "rb") as file:
            file.seek(start)
            data = file.read(RECORDS_PER_READ * 128)
            written = os.fstat(file.fileno()).st_mtime
        behind = start + len(data) < size
        whole = data.rfind(b"\n") + 1 or (len(data) if behind else 0)  # a half-written line can wait
        cursor.position = start + whole
        records = [record for line in data[:whole].split(b"\n") if (record := kmsg.parse(line))]
        return _Batch(records, behind=behind, written=written)

    def close(self) -> None:
        """Does nothing, as the file is open only during a read."""


class KernelLog:
    """Turns the kernel's new records into events, from where the cursor stands."""

    def __init__(self, host_root: str, cursor: Cursor) -> None:
        self.cursor = cursor
        self.behind = False  # the last read left records unread
        self._path = os.path.join(host_root, "dev/kmsg")
        self._patterns = kernel_patterns.load()
        self._reader: _KmsgDevice | _KmsgFile | None = None
        self._report_ends = -1  # the last sequence number that can belong to the latest report

    def fileno(self) -> int | None:
        """Returns a descriptor that is readable when there are new records, if there is one."""
        return self._reader.fileno() if self._reader else None

    def read(self, now: float) -> tuple[list[Event], list[Gap]]:
        """Returns the events among the next records, and a gap if any could not be read."""
        since = min(self.cursor.read_at or now, now)
        self.behind = False
        try:
            if self._reader is None:
                self._reader = (_KmsgFile if stat.S_ISREG(os.stat(self._path).st_mode) else _KmsgDevice)(self._path)
            records, lost, self.behind, written = self._reader.read(self.cursor)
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
        if self._reader:
            self._reader.close()
            self._reader = None

    def _is_worth_sending(self, event: Event, sequence: int) -> bool:
        """Leaves out what tells nothing, such as a warning's call trace, since every event may wake the server."""
        if kernel_reports.opens_a_report(event):
            self._report_ends = sequence + kernel_reports.LONGEST
        if event.name in kernel_reports.DETAILS:
            return sequence <= self._report_ends
        return event.name != "kernel.unplaced"

    def _date(self, record: kmsg.Record, now: float, written: float | None) -> float:
        """Returns a record's time.

        The kernel's clock drifts by seconds, but a new record is newer than the last read.
        """
        stamped = now - time.monotonic() + record.since_boot
        earliest, latest = self.cursor.read_at, min(written or now, now)
        if earliest is None:
            return min(stamped, latest)
        if not earliest <= stamped <= latest and (written or now - earliest < LIVE):
            stamped = latest
        return min(max(stamped, earliest), now)


ENTRY = Entry(SOURCE, never_absent, None, at_hook=True)
