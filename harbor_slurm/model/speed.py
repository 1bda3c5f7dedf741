"""How fast a job ran, beside how fast it should have. Times are seconds since 1970."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.progress import Count, Rate, Unit


class Speed(Struct, kw_only=True):
    unit: str  # such as samples/s, or `s at p99`
    basis: Literal["output", "gpus", "latency"]
    baseline: float
    now: float  # while it was slow; else its steady figure
    slow: bool
    against: Literal["itself", "runs"]  # its own earlier part, or other runs
    runs: list[str] = []  # the job ids of those
    began: tuple[float, float] | None = None  # it changed between these times; None: from the start, or undated
    onset: tuple[float, float] | None = None  # the likeliest time of that change, and the earliest
    ended: float | None = None  # when it recovered
    step: int | None = None  # the first slow one
    slow_seconds: float | None = None  # how long it was slow
    loss: float = 0  # the share of that time that was lost, from 0 to 1
    excuse: str | None = None  # why a change is no slowdown, such as a new batch size or more load
    curve: list[tuple[float, float]] = []  # at most 120 points to draw; by step or position where undated
    dated: bool = True
    faint: "Speed | None" = None  # a loss too small to count unless a fault came with it
    usual_busy: float | None = None  # the GPUs' utilization at the full speed, as a share
    idled: tuple[float, float] | None = None  # the share of the lost time that they idled: on every node, and on some
    more_work: bool = False  # they draw as much as at the full speed

    def since(self) -> float | None:
        """The likeliest time of the change."""
        return self.onset[0] if self.onset else self.began and self.began[1]

    def onset_between(self) -> tuple[float, float] | None:
        return self.began and (self.onset[1] if self.onset else self.began[0], self.began[1])


class TimeBreakdown(Struct, omit_defaults=True):
    """How hard a job's GPUs worked while it ran steps."""

    least_busy: float  # a node's utilization, as a share
    most_busy: float
    busy_error: float
    watts: float = 0  # a GPU; 0 if unknown
    watts_error: float = 0  # as a share


class SpeedSummary(Struct, omit_defaults=True):
    """All that later runs need to know of one."""

    unit: Unit
    rate: Rate  # its steady figure, before any slowdown
    error: float = 0  # of that, as a share
    batch: Count | None = None
    length: Count | None = None
    warm_up: Count = 0  # lines
    slow: bool = False  # against the runs before it
