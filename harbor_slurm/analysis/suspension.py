"""Keeps the time in which the scheduler had suspended a job from counting as a hang or as a loss of speed.

Accounting tells only how long that was in all. Where pauses in the job's progress add up to it, they tell when.
"""

from collections.abc import Callable
from itertools import pairwise

from msgspec.structs import replace

from harbor_slurm.model.leading import Cadence, cadence, leading
from harbor_slurm.model.progress import Progress
from harbor_slurm.model.speed import Speed

Span = tuple[float, float]
LEAST_SLACK = 30  # seconds
NEGLIGIBLE = 0.01  # of the run
LINGERS = 3  # times its length: a rate that is a mean since the start shows a suspension long after it
EXCUSE = "Slurm suspended it for part of the time"


def matters(suspended: float, length: float) -> bool:
    """Returns whether a suspension is long enough to bear on a run of this length."""
    return suspended > NEGLIGIBLE * length


def assess(progress: Progress, suspended: float, measure: Callable[[Progress], Speed | None]) -> Speed | None:
    """Returns what `measure` makes of the run, but no slowdown if the suspension could account for the loss."""
    measured = measure(progress)
    if not (measured and suspended):
        return measured
    if measured.faint and _could_account_for(measured.faint, suspended):
        measured.faint = None
    if not measured.slow:
        return measured
    spans = _spans(progress, suspended)
    if (
        spans
        and measured.began
        and not any(measured.began[0] <= end and start <= measured.began[1] for start, end in spans)
    ):
        is_real = True
    elif spans and (before := measure(_until(progress, spans[0][0]))):
        is_real = before.slow
    else:
        is_real = not _could_account_for(measured, suspended)
    if not is_real:
        speed = Speed(
            unit=measured.unit,
            basis=measured.basis,
            baseline=measured.now,
            now=measured.now,
            slow=False,
            against="itself",
        )
        return replace(speed, excuse=EXCUSE, curve=measured.curve, dated=measured.dated)
    since, until = measured.began[0] if measured.began else 0, measured.ended or float("inf")
    held = sum(max(min(end, until) - max(start, since), 0) for start, end in spans) if spans else suspended
    return replace(measured, slow_seconds=measured.slow_seconds and max(measured.slow_seconds - held, 0))


def undisturbed(progress: Progress, suspended: float, length: float) -> Progress:
    """Returns the part of a run that later ones may be compared with: what came before its first suspension."""
    if not matters(suspended, length):
        return progress
    spans = _spans(progress, suspended)
    return _until(progress, spans[0][0]) if spans else Progress()


def cadence_without_suspension(progress: Progress, suspended: float) -> tuple[Cadence | None, float]:
    """Returns the job's cadence, and how many seconds of its last silence may have been a suspension."""
    rhythm = cadence(progress)
    if not (rhythm and suspended and (spans := _spans(progress, suspended))):
        return rhythm, suspended
    if abs(rhythm.looked - rhythm.advanced - suspended) <= LEAST_SLACK + 2 * rhythm.usual:
        return rhythm, suspended  # that silence fits as well
    own = max((end - start for start, end, _, _ in _pauses(progress) if (start, end) not in spans), default=0)
    return replace(rhythm, longest_pause=max(min(rhythm.longest_pause, own), rhythm.usual)), 0


def _could_account_for(speed: Speed, suspended: float) -> bool:
    return speed.slow_seconds is None or speed.slow_seconds * speed.loss <= LINGERS * suspended


def _pauses(progress: Progress) -> list[tuple[float, float, float, float]]:
    """Returns, between each two lines: start, end, the seconds beyond the usual, and by how many that can be off."""
    track, rhythm = leading(progress), cadence(progress)
    if not (track and rhythm):
        return []
    return [
        (a.time, b.time, b.time - a.time - a.lines * rhythm.usual, LEAST_SLACK + a.error + b.error + rhythm.usual)
        for a, b in pairwise(track.readings)
        if a.time is not None and b.time is not None
    ]


def _spans(progress: Progress, suspended: float) -> list[Span]:
    """Returns when the job was suspended, in order: one pause, or the longest few, that add up to the suspension."""
    pauses = sorted((pause for pause in _pauses(progress) if pause[2] > pause[3]), key=lambda pause: -pause[2])
    if len(fitting := [pause for pause in pauses if abs(pause[2] - suspended) <= pause[3]]) == 1:
        return [fitting[0][:2]]
    total = slack = 0.0
    for count, (_, _, seconds, error) in enumerate(pauses if not fitting else (), 1):
        total, slack = total + seconds, slack + error
        if abs(total - suspended) <= slack < suspended / 2:
            return sorted(pause[:2] for pause in pauses[:count])
    return []


def _until(progress: Progress, time: float) -> Progress:
    track = leading(progress)
    assert track
    readings = [reading for reading in track.readings if reading.time is not None and reading.time <= time]
    return Progress([replace(progress.logs[0], tracks=[replace(track, readings=readings)])])
