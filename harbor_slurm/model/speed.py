"""How fast a job ran, beside how fast it should have. Times are seconds since 1970."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.progress import Count, Rate, Unit

MOSTLY = 0.5  # of the lost time


class Speed(Struct, kw_only=True):
    """A job's speed against a baseline, whether or not it was slow."""

    unit: str  # such as samples/s, or `s at p99`
    basis: Literal["output", "gpus", "latency"]
    baseline: float
    now: float  # while it was slow; if it never was, its steady figure
    slow: bool
    against: Literal["itself", "runs"]  # its own earlier part, or other runs
    runs: list[str] = []  # the job ids of those runs
    began: tuple[float, float] | None = None  # it changed between these times; None: from the start, or undated
    onset: tuple[float, float] | None = None  # the likeliest time of that change, and the earliest
    ended: float | None = None  # when it recovered
    step: int | None = None  # the first slow step
    slow_seconds: float | None = None  # how long it was slow
    loss: float = 0  # the fraction of that time that was lost
    excuse: str | None = None  # why a change is no slowdown, such as a new batch size or more load
    curve: list[tuple[float, float]] = []  # at most 120 points to draw; by step or position where undated
    dated: bool = True
    faint: "Speed | None" = None  # a loss too small to count unless a fault came with it
    usual_busy: float | None = None  # the GPUs' utilization at full speed, as a fraction
    idled: tuple[float, float] | None = None  # the fraction of the lost time that they idled: on every node, on some
    more_work: bool = False  # the GPUs draw as much as at full speed, so each step is more work

    def since(self) -> float | None:
        """Returns the likeliest time of the change."""
        return self.onset[0] if self.onset else self.began and self.began[1]

    def onset_between(self) -> tuple[float, float] | None:
        """Returns the earliest and the latest time of the change."""
        return self.began and (self.onset[1] if self.onset else self.began[0], self.began[1])

    def idled_everywhere(self) -> bool:
        """Returns whether the GPUs of every node idled for most of the lost time."""
        return self.idled is not None and self.idled[0] > MOSTLY

    def idled_somewhere(self) -> bool:
        """Returns whether the GPUs of some node idled for most of the lost time."""
        return self.idled is not None and self.idled[1] > MOSTLY


class TimeBreakdown(Struct, omit_defaults=True):
    """How hard a job's GPUs worked while it ran steps."""

    least_busy: float  # a node's utilization, as a fraction
    most_busy: float
    busy_error: float
    watts: float = 0  # for each GPU; 0 if unknown
    watts_error: float = 0  # as a fraction


class SpeedSummary(Struct, omit_defaults=True):
    """All that later runs need to know of one run's speed."""

    unit: Unit
    rate: Rate  # its steady figure, before any slowdown
    error: float = 0  # of the rate, as a fraction
    batch: Count | None = None
    length: Count | None = None
    warm_up: Count = 0  # lines
    slow: bool = False  # against the runs before it
