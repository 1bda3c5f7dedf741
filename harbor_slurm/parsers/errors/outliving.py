"""Decides whether a program went on working after an error. What its script or its buffers then print is not work."""

from collections import Counter
from itertools import islice

from harbor_slurm.model.digest import Hit
from harbor_slurm.parsers.errors.error_reasons import Reason
from harbor_slurm.parsers.errors.error_text import ErrorReport
from harbor_slurm.parsers.log_patterns.positions import AROUND, WENT_ON, Position
from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.error_lines import Kind, Level
from harbor_slurm.parsers.text.prefixes import Prefix

BUFFERED = 20  # lines of progress that a dying program may still flush
TOGETHER = 5  # ordinary lines that may lie between two errors of one failure


class Ending:
    """The last lines of a log, which show how its program ended."""

    def __init__(self, end: Position, prefix: Prefix) -> None:
        self._prefix = prefix
        self._lines = [
            (position.number, lines.without_labels(position.text, prefix)) for position in islice(end.earlier(), 60)
        ]
        self._progress = [(number, line) for number, line in self._lines if error_lines.is_progress(line.text)]
        last_words = [(number, line) for number, line in self._lines if not error_lines.is_rule(line.text)][:4]
        self._went_well = next((number for number, line in last_words if error_lines.went_well(line.text)), 0)

    def assess(self, report: ErrorReport) -> Counter[Kind]:
        """Sets whether the program outlived an error, and returns the kinds of line that follow it."""
        position, level = report.position, report.error.level
        speaker = (
            lines.without_labels(report.line.whole, self._prefix) if level > Level.ERROR and not report.caught else None
        )
        follows = position.what_follows(self._prefix, speaker)
        later = sum(number > position.number and line.may_be(speaker) for number, line in self._progress)
        near = WENT_ON * position.progress_follows(self._prefix, speaker)
        progress = follows[Kind.PROGRESS] = max(follows[Kind.PROGRESS], later, near)
        logged, ended_well = follows[Kind.LOGGED], self._went_well > position.number
        ordinary = progress + logged + follows[Kind.ORDINARY]
        report.went_on = ordinary > TOGETHER
        if level is Level.ABORT:
            report.outlived = (
                len(position.data) - position.end >= AROUND and ordinary > 50
            )  # by a later step of its script
        elif level is Level.FATAL or report.caught is False:
            report.outlived = progress >= BUFFERED or (progress >= WENT_ON and (ended_well or self._is_later(report)))
        elif level is Level.EXCEPTION:
            enough = 40 if not ended_well else 2 if report.caught else 8
            report.outlived = progress >= WENT_ON or logged >= 5 or ordinary >= enough
        else:
            enough = 4 if ended_well else 5 if report.reason is Reason.UNSTATED else 9
            report.outlived = progress >= WENT_ON or logged >= 3 or ordinary >= enough
        return follows

    def _is_later(self, report: ErrorReport) -> bool:
        """Whether the times on the following lines show work that was done after the error, and not buffered before."""
        before, after = report.position.nearest_stamps(self._prefix)
        before = report.line.stamp or before
        return bool(after) and (not before or not after or after.seconds > before.seconds)

    def assess_hits(self, hits: list[Hit]) -> None:
        """Sets whether the program outlived each hit of a pattern, however far from the end it is.

        It did if the last lines show progress, or ordinary work that went well.
        """
        kinds = [(number, error_lines.kind_of(line.text)) for number, line in self._lines]
        counted = [number for number, kind in kinds if kind is Kind.PROGRESS][WENT_ON - 1 : WENT_ON]
        ordinary = [number for number, kind in kinds if kind not in (Kind.NEUTRAL, Kind.ERROR)][WENT_ON : WENT_ON + 1]
        for hit in hits:
            speaker = lines.Line("", "", None, hit.host, hit.rank, hit.local_rank, hit.task)
            own = speaker if hit.fatal and hit.role == "cause" else None
            progress = [number for number, line in self._progress if line.may_be(own)][WENT_ON - 1 : WENT_ON]
            signs_of_work = progress if hit.fatal else [*progress, *counted, *ordinary * bool(self._went_well)]
            hit.outlived = hit.line < max(signs_of_work, default=0)
