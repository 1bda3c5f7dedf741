"""How each GPU differs from the job's others. In a synchronous job, all wait for the slowest."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import median

from harbor_slurm.analysis.gpu_activity import BUCKET, columns
from harbor_slurm.model.case import Case
from harbor_slurm.model.records import Point, Series

LOADED = 50
LEAST_GPUS = 3
CLOCK_SETTING = 0x2  # among NVML's clock event reasons


def _upper_quartile(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[len(ordered) * 3 // 4]


# One slow node is half the GPUs of a job on two, and moves their median.
SHARES: dict[str, tuple[str, Callable[[Iterable[float]], float]]] = {
    "gpu.sm_clock": ("gpu.clock_share", _upper_quartile),
    "gpu.power": ("gpu.power_share", median),
}


def clock_settings(case: Case) -> Iterator[Series]:
    """Yields, for each GPU, whether a setting holds its clock down."""
    for series in case.series:
        if series.name == "gpu.clock_reasons":
            points: list[Point] = [(time, int(bool(int(mask) & CLOCK_SETTING))) for time, mask in series.points]
            yield Series(series.part, "gpu.clock_set", series.source, series.boot, points)


def shares(case: Case) -> Iterator[Series]:
    """Yields each GPU's clock and power, in percent of what is usual among the job's loaded GPUs in that minute."""
    load = {part: dict(points) for part, points in columns(case, "gpu.utilization").items()}
    offsets = {part.id: case.clock_offsets.get(part.node or "", 0) for part in case.parts}
    start = (case.job and case.job.start) or 0
    for name, (derived_name, typical) in SHARES.items() if len(load) >= LEAST_GPUS else ():
        loaded: dict[str, list[Point]] = {
            part: [(time, value) for time, value in points if load.get(part, {}).get(time, 0) > LOADED]
            for part, points in columns(case, name).items()
        }
        minutes: dict[float, dict[str, float]] = defaultdict(dict)
        for part, points in loaded.items():
            for time, value in points:
                minutes[(time - start) // BUCKET][part] = value
        usual = {minute: typical(by_gpu.values()) for minute, by_gpu in minutes.items() if len(by_gpu) >= LEAST_GPUS}
        for part, points in loaded.items():
            percents = [
                (t + offsets[part], round(100 * value / level))
                for t, value in points
                if (level := usual.get((t - start) // BUCKET))
            ]
            if percents:
                yield Series(part, derived_name, "the job's GPUs", "", [*percents])
