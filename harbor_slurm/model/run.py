"""What a finished run leaves for later ones to be compared with."""

from msgspec import Struct, field

from harbor_slurm.model import serving, speed


class Run(Struct, omit_defaults=True):
    """A run's speed, and what it ran on. It is stored, so its keys are fixed."""

    id: str
    nodes: list[str]
    cpus: int = 0
    models: list[str] = []  # of its GPUs
    drivers: list[str] = []
    switches: int = 0  # that its adapters are cabled to
    findings: list[tuple[str, str]] = []  # signature and part, of whatever could have slowed it
    output: speed.SpeedSummary | None = None
    gpus: dict[str, speed.SpeedSummary] = {}  # by reading
    time_breakdown: speed.TimeBreakdown | None = field(default=None, name="effort")
    fabric_rate: float | None = None  # bytes a second that its RDMA adapters sent
    end: int = 0
    latency: serving.ServingSummary | None = None
