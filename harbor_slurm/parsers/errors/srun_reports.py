"""Finds where each failed step's output ends, in a file that all of a job's steps write to.

srun reports the tasks that failed (src/srun/launch.c, 22.05 to 26.05). It does so from another thread than the one that
passes their output on, so a task's last lines can follow the report, as they often do on a real Slurm 22.05.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.error_lines import Kind, Level
from harbor_slurm.parsers.text.prefixes import Prefix

MOST_STEPS = 20
MOST_REPORTS = 20_000
NEAR = 16 << 10  # bytes around a report in which its step's error is sought
_CUE = b"srun: error: "
_REPORT = re.compile(
    rb"srun: error: [\w.,\[\]-]+: tasks? (\d[\d,-]*): (?:Exited with exit code (\d{1,3})|([A-Z][\w ]{0,40}))[^\n]*\n"
    rb"(?:(?:srun|slurmstepd|\[\d)[^\n]{0,200}(?:StepId=|\* STEP )[^\n]*\n)*"
)
_CHAINED = re.compile("During handling of the above|The above exception was")
Reader = Callable[[int, int], bytes]


@dataclass
class Failure:
    """srun's report of one failed step, by its offsets in the file."""

    start: int  # of srun's first line about it
    stop: int  # past the last, and past its output
    exited: int = 0  # tasks, with a code of their own
    exits: set[str] = field(default_factory=set)  # codes, or the names of signals

    def add(self, later: "Failure") -> None:
        self.stop, self.exited, self.exits = later.stop, self.exited + later.exited, self.exits | later.exits


def failures(blocks: Iterable[bytes], read: Reader, failed_steps: int = 0) -> list[Failure]:
    """Returns the last failed steps.

    A task fails only once, so one that is reported again is of a later step. `failed_steps` is their number, which
    helps where no task is reported twice.
    """
    steps: list[Failure] = []
    runs: list[Failure] = []
    seen: set[int] = set()
    for report, tasks in _reports(blocks):
        if is_new := not steps or not seen.isdisjoint(tasks):
            seen.clear()
        seen |= tasks
        for group, begins in ((steps, is_new), (runs, is_new or report.start > runs[-1].stop)):
            if begins:
                group.append(Failure(report.start, report.stop))
            group[-1].add(report)
    failed = (runs if len(steps) < failed_steps == len(runs) else steps)[-MOST_STEPS:]
    for at, failure in enumerate(failed):
        began, following = failed[at - 1].stop if at else 0, next(iter(failed[at + 1 :]), None)
        failure.stop += _late_output(failure, began, following, read)
    return failed


def _late_output(failure: Failure, began: int, following: Failure | None, read: Reader) -> int:
    """Counts the bytes after a step's report that are still its own.

    They are errors that its tasks have not printed yet, and that the next step does not need.
    """
    before = [text for text in _texts(read(max(failure.start - NEAR, began), failure.stop)) if "srun: " not in text]
    late = list(_errors_at_start(read(failure.stop, min(failure.stop + NEAR, following.start if following else 2**62))))
    if not late:
        return 0
    is_cut = bool(before) and error_lines.kind_of(before[-1]) is Kind.NEUTRAL and "Traceback" in "".join(before[-40:])
    is_cut = is_cut and not late[0][1]
    lacking = failure.exited - _errors_in(before)
    if following:
        others = _texts(read(max(failure.stop, following.start - NEAR), following.stop))
        also = next(_errors_at_start(read(following.stop, following.stop + NEAR)), None)
        spare = _errors_in(text for text in others if "srun: " not in text) + bool(also) - bool(following.exited)
        lacking = min(lacking, spare) if following.start - NEAR <= failure.stop else lacking
    taken = late[: max(lacking, is_cut)]
    return taken[-1][0] if taken else 0


def _errors_at_start(data: bytes) -> Iterator[tuple[int, bool]]:
    """Yields where each error at the start of the data ends, and whether it has its traceback's heading."""
    offset, has_error, has_heading = 0, False, False
    for raw, text in zip(data.splitlines(keepends=True), _texts(data), strict=True):
        is_a_heading, kind = text.startswith("Traceback (most"), error_lines.kind_of(text)
        if _CHAINED.match(text):
            has_error = False
        elif has_error and is_a_heading:
            yield offset, has_heading
            has_error = False
        elif "srun: " in text or not (kind in (Kind.ERROR, Kind.NEUTRAL) or text[:1].isspace()):
            break
        has_error, has_heading = has_error or (kind is Kind.ERROR and not is_a_heading), has_heading or is_a_heading
        offset += len(raw)
    if has_error:
        yield offset, has_heading


def _errors_in(texts: Iterable[str]) -> int:
    """Counts the errors in these lines. A milder one counts only if it is the last word."""
    texts = [text for text in texts if text.strip() and not text.startswith("Traceback (most")]
    levels = [error.level if (error := error_lines.error_in(text)) else 0 for text in texts]
    grave = sum(level > Level.ERROR for level in levels) - sum(bool(_CHAINED.match(text)) for text in texts)
    return max(grave, any(level == Level.ERROR for level in levels[-2:]))


def _texts(data: bytes) -> list[str]:
    return [lines.without_labels(lines.decode(raw[:1000]), Prefix()).text for raw in data.splitlines()]


def _reports(blocks: Iterable[bytes]) -> Iterator[tuple[Failure, set[int]]]:
    data, base, count = b"", 0, 0
    for block in blocks:
        data += block
        whole = data.rfind(b"\n") + 1 or len(data)
        for match in _REPORT.finditer(data, 0, whole) if _CUE in data else ():
            spans = (range(int(a), int(b or a) + 1) for a, b in re.findall(rb"(\d{1,7})-?(\d{0,7})", match[1][:2000]))
            tasks, how = {task for span in spans for task in span[:1000]}, (match[2] or match[3]).decode().strip()
            yield Failure(base + match.start(), base + match.end(), len(tasks) * how.isdecimal(), {how}), tasks
            if (count := count + 1) == MOST_REPORTS:
                return
        data, base = data[whole:], base + whole
