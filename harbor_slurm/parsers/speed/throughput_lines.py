"""Turns a log's lines, one at a time, into readings of its speed. Times are as the lines give them."""

import math
import re
from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.model.progress import (
    LEAST_RATE,
    MOST_COUNT,
    MOST_RATE,
    SAVES,
    Count,
    Name,
    Reading,
    Seconds,
    Track,
    bounded,
)
from harbor_slurm.model.records import Time
from harbor_slurm.parsers.speed.throughput_formats import Figure, Formats, Groups, Sign
from harbor_slurm.parsers.text import lines, stamps

MOST_OPEN = 32
RECENT_STEPS = 4
SPEAKER_GONE = 2000  # lines from other ranks
AVERAGE_SPAN = 15  # seconds; a bar's clock shows only whole ones
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6}
_LABEL = re.compile(
    r"\s*(?:\d{1,6}: |\[(?:default|rank:? ?)\d+\]|\[\d+,\d+\] ?<|[a-z][a-z_.-]*\d[\w.-]*: )+"
    r"|.{0,80}?\b(?P<rank>[Rr]ank[ :=]*\d+)",
    re.A,
)


class _Recent(Struct, omit_defaults=True):
    steps: Annotated[list[Count], Meta(max_length=RECENT_STEPS)] = []
    epoch: Count | None = None
    speaker: Annotated[str, Meta(max_length=60)] | None = None  # the rank that gave the last reading; None: any will do
    others: Count = 0
    time: Time | None = None
    anchor: tuple[Count, Seconds] | None = None  # an averaging bar's step and clock at its last reading
    paused: bool = False
    restarted: bool = False


class Memory(Struct, omit_defaults=True):
    """What earlier lines said that later ones depend on."""

    batch: Count | None = None
    length: Count | None = None
    tracks: Annotated[dict[Name, _Recent], Meta(max_length=MOST_OPEN)] = {}
    saving: bool = False  # a checkpoint was begun, and nothing has yet shown that it was finished


class ThroughputLines:
    """Builds tracks of readings from the lines that it is given."""

    def __init__(self, formats: Formats, memory: Memory) -> None:
        self._formats, self.memory = formats, memory
        self._tracks: dict[str, Track] = {}
        self.endings: list[tuple[int, float]] = []  # where and when Slurm ended an attempt
        self.advanced = self.sockets = False

    def tracks(self) -> list[Track]:
        return bounded(list(self._tracks.values()))

    def skipped(self) -> None:
        """Notes that lines were passed over, so that the rank that was being followed may not come up again."""
        for recent in self.memory.tracks.values():
            recent.speaker = None

    def read(self, raw: bytes, offset: int) -> None:
        text = lines.decode(raw)
        figure, signs, has_figure = self._formats.read(text.encode())
        self.advanced |= has_figure
        self.sockets |= "sockets" in signs
        if "ended" in signs and (stamp := stamps.find(text)):
            self.endings.append((offset, stamp.seconds))
        if "not_training" not in signs or figure:
            self.memory.batch = _sign_value(signs, "batch") or self.memory.batch
            self.memory.length = _sign_value(signs, "length") or self.memory.length
        for recent in self.memory.tracks.values():
            recent.paused |= "pause" in signs or (has_figure and not figure)
            recent.restarted |= "restart" in signs or "ended" in signs
        if "not_saved" in signs or "ended" in signs or "restart" in signs:
            self.memory.saving = False
        elif "saved" in signs:
            self._saved(offset, stamp.seconds if (stamp := stamps.find(text[:200])) else None)
        elif "saving" in signs:
            self.memory.saving = True
        if figure and (reading := self._reading(figure, signs, offset)):
            self._keep(reading, figure, _sign_value(signs, "epoch"), text)

    def _saved(self, offset: int, time: float | None) -> None:
        self.memory.saving = False
        self._tracks.setdefault(SAVES, Track(SAVES, 0, SAVES, [])).readings.append(Reading(offset, 1, time))

    def _reading(self, figure: Figure, signs: dict[Sign, Groups], offset: int) -> Reading | None:
        groups = figure.groups
        rate, batch = _number(groups.get("rate")), _count(groups.get("batch"))
        seconds = _number(groups.get("seconds")) or (_number(groups.get("ms")) or 0) / 1000 or None
        if "rate" not in groups and seconds:
            rate = (batch or 1) / seconds
        if rate is None or not LEAST_RATE <= rate <= MOST_RATE:
            return None
        if "total" in groups:
            seconds = seconds or 1 / rate
        return Reading(
            offset,
            float(f"{rate:.7g}"),
            step=_count(groups["step"]) if "step" in groups else _sign_value(signs, "step"),
            step_seconds=float(f"{seconds:.5g}") if seconds and seconds <= 1 / LEAST_RATE else None,
            batch=batch or self.memory.batch,
            length=_count(groups.get("length")) or self.memory.length,
        )

    def _keep(self, reading: Reading, figure: Figure, epoch: int | None, text: str) -> None:
        total = _count(figure.groups.get("total"))
        name = f"{figure.name} of {total}" if total else figure.name
        recent = self._recall(name)
        speaker = (label["rank"] or label[0])[-60:] if (label := _LABEL.match(text)) else ""
        stamp = stamps.find(text[:200])
        reading.time = stamp.seconds if stamp else None
        if _is_repeat(recent, reading, speaker, epoch):
            return
        if self.memory.saving:  # it has gone on training, so the save is over
            self._saved(reading.offset, reading.time)
        if reading.step is not None:
            if recent.steps and reading.step < recent.steps[-1]:
                recent.restarted |= epoch == recent.epoch and not total  # bars and epochs start over as they go
                recent.steps, recent.anchor = [], None
            recent.steps = [*recent.steps, reading.step][-RECENT_STEPS:]
        recent.speaker, recent.others, recent.epoch, recent.time = speaker, 0, epoch, reading.time
        if total:  # a bar within a bar is an evaluation
            for other_name, other in self.memory.tracks.items():
                other.paused |= other_name != name and " of " in other_name
        if figure.averaged and not _undo_average(recent, reading, figure.groups.get("elapsed")):
            return
        reading.paused, reading.restarted = recent.paused, recent.restarted
        recent.paused = recent.restarted = False
        self._tracks.setdefault(name, Track(name, figure.order, figure.unit, [])).readings.append(reading)

    def _recall(self, name: str) -> _Recent:
        known = self.memory.tracks
        known[name] = known.pop(name, _Recent())
        if len(known) > MOST_OPEN:
            del known[next(iter(known))]
        return known[name]


def _is_repeat(recent: _Recent, reading: Reading, speaker: str, epoch: int | None) -> bool:
    """Whether another rank, or an earlier drawing of a progress bar, has already reported this step."""
    another = recent.speaker not in (None, speaker) and recent.others < SPEAKER_GONE
    recent.others = min(recent.others + another, SPEAKER_GONE)
    if reading.step is None or not recent.steps:
        return another or (reading.time is not None and reading.time == recent.time and reading.time % 1 > 0)
    if reading.step > recent.steps[-1] or (epoch or 0) > (recent.epoch or 0):
        return False
    return another or reading.step in recent.steps


def _undo_average(recent: _Recent, reading: Reading, clock: str | None) -> bool:
    """Takes the rate from a bar's count and clock, since its mean since the epoch began would hide a change.

    Returns False while too little time has passed to work it out.
    """
    elapsed = sum((_number(part) or 0) * 60**power for power, part in enumerate((clock or "").split(":")[:-4:-1]))
    if not reading.step or not 0 < elapsed < 1e9:
        return True
    is_mean = abs(reading.step / reading.rate - elapsed) <= 1 + 0.02 * elapsed
    if is_mean and recent.anchor and elapsed > AVERAGE_SPAN:
        steps, seconds = reading.step - recent.anchor[0], elapsed - recent.anchor[1]
        if seconds < AVERAGE_SPAN or not 0 < steps < MOST_RATE:
            return False
        reading.rate, reading.step_seconds = steps / seconds, seconds / steps
    recent.anchor = (reading.step, elapsed)
    return True


def _sign_value(signs: dict[Sign, Groups], sign: Sign) -> int | None:
    """Returns the number that a sign in the line gives, such as a batch size."""
    groups = signs.get(sign)
    return _count(groups.get("new") or groups.get("value")) if groups else None


def _number(text: str | None) -> float | None:
    if not text:
        return None
    try:
        value = float(text.replace(",", "").rstrip("kKM ")) * _SCALES.get(text[-1], 1)
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None


def _count(text: str | None) -> int | None:
    value = _number(text)
    return int(value) if value is not None and value <= MOST_COUNT else None
