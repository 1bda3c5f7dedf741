"""Whether a program went on working after an error. What its script or its buffers then print is no work."""

from collections import Counter
from itertools import islice

from harbor_slurm.model.digest import Hit
from harbor_slurm.parsers import error_lines, lines
from harbor_slurm.parsers.error_lines import Kind, Level
from harbor_slurm.parsers.error_reasons import Reason
from harbor_slurm.parsers.error_text import Said
from harbor_slurm.parsers.prefixes import Prefix
from harbor_slurm.parsers.spots import AROUND, WENT_ON, Spot

BUFFERED = 20  # lines of progress that a dying program may still flush
TOGETHER = 5  # ordinary lines that may lie between two errors of one failure


class Ending:
    """A log's last lines."""

    def __init__(self, end: Spot, prefix: Prefix) -> None:
        self._prefix = prefix
        self._lines = [(spot.number, lines.without_labels(spot.text, prefix)) for spot in islice(end.earlier(), 60)]
        self._progress = [(number, line) for number, line in self._lines if error_lines.is_progress(line.text)]
        last_words = [(number, line) for number, line in self._lines if not error_lines.is_rule(line.text)][:4]
        self._went_well = next((number for number, line in last_words if error_lines.went_well(line.text)), 0)

    def judge(self, said: Said) -> Counter[Kind]:
        """Sets whether it was outlived, and returns what follows it."""
        spot, level = said.spot, said.error.level
        speaker = (
            lines.without_labels(said.line.whole, self._prefix) if level > Level.ERROR and not said.caught else None
        )
        follows = spot.what_follows(self._prefix, speaker)
        later = sum(number > spot.number and line.may_be(speaker) for number, line in self._progress)
        near = WENT_ON * spot.progress_follows(self._prefix, speaker)
        progress = follows[Kind.PROGRESS] = max(follows[Kind.PROGRESS], later, near)
        logged, ended_well = follows[Kind.LOGGED], self._went_well > spot.number
        ordinary = progress + logged + follows[Kind.ORDINARY]
        said.went_on = ordinary > TOGETHER
        if level is Level.ABORT:
            said.outlived = len(spot.data) - spot.end >= AROUND and ordinary > 50  # by a later step of its script
        elif level is Level.FATAL or said.caught is False:
            said.outlived = progress >= BUFFERED or (progress >= WENT_ON and (ended_well or self._is_later(said)))
        elif level is Level.EXCEPTION:
            enough = 40 if not ended_well else 2 if said.caught else 8
            said.outlived = progress >= WENT_ON or logged >= 5 or ordinary >= enough
        else:
            enough = 4 if ended_well else 5 if said.reason is Reason.UNSTATED else 9
            said.outlived = progress >= WENT_ON or logged >= 3 or ordinary >= enough
        return follows

    def _is_later(self, said: Said) -> bool:
        """The times of what follows it show work that was done afterwards, and not buffered before."""
        before, after = said.spot.nearest_stamps(self._prefix)
        before = said.line.stamp or before
        return bool(after) and (not before or not after or after.seconds > before.seconds)

    def mark(self, hits: list[Hit]) -> None:
        """For what patterns found, however far from the end: it shows progress, or ordinary work that went well."""
        kinds = [(number, error_lines.kind_of(line.text)) for number, line in self._lines]
        counted = [number for number, kind in kinds if kind is Kind.PROGRESS][WENT_ON - 1 : WENT_ON]
        ordinary = [number for number, kind in kinds if kind not in (Kind.NEUTRAL, Kind.ERROR)][WENT_ON : WENT_ON + 1]
        for hit in hits:
            speaker = lines.Line("", "", None, hit.host, hit.rank, hit.local_rank, hit.task)
            own = speaker if hit.fatal and hit.role == "cause" else None
            progress = [number for number, line in self._progress if line.may_be(own)][WENT_ON - 1 : WENT_ON]
            marks = progress if hit.fatal else [*progress, *counted, *ordinary * bool(self._went_well)]
            hit.outlived = hit.line < max(marks, default=0)
