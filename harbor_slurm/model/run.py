"""What a finished run leaves for later ones to be compared with."""

from msgspec import Struct

from harbor_slurm.model import serving, speed


class Run(Struct, omit_defaults=True):
    id: str
    nodes: list[str]
    cpus: int = 0
    models: list[str] = []  # of its GPUs
    drivers: list[str] = []
    switches: int = 0  # that its adapters are cabled to
    findings: list[tuple[str, str]] = []  # signature and part, of whatever could have slowed it
    output: speed.SpeedSummary | None = None
    gpus: dict[str, speed.SpeedSummary] = {}  # by reading
    effort: speed.TimeBreakdown | None = None
    fabric_rate: float | None = None  # bytes a second that its RDMA adapters sent
    end: int = 0
    latency: serving.ServingSummary | None = None
