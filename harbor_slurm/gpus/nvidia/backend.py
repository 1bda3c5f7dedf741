"""NVIDIA's side of the GPU seam. The one-shot hook imports this, so each method imports what it needs."""

from __future__ import annotations

from harbor_slurm.gpus.base import GpuBackend
from harbor_slurm.gpus.nvidia import codes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from harbor_slurm.config.load_tests import LoadSettings
    from harbor_slurm.gpus.base import GpuCollector
    from harbor_slurm.gpus.load_test import LoadPlan
    from harbor_slurm.model.records import Event


class Nvidia(GpuBackend):
    """Reads GPUs through NVML, and classifies Xids."""

    vendor, label, source = "NVIDIA", "NVML", codes.SOURCE
    pci_vendor, driver, stock_drivers = "0x10de", "nvidia", ("nouveau",)
    daemons = ("nvidia-cuda-mps", "nv-hostengine", "nvvs")
    most_partitions = 7  # MIG instances
    error_event, error_history, error_label = codes.XID_EVENT, codes.XID_HISTORY, "Xid"

    def collector(self) -> type[GpuCollector]:
        from harbor_slurm.gpus.nvidia.nvml import NvmlCollector

        return NvmlCollector

    def fault_of(self, code: int) -> str | None:
        return "gpu.lost" if code in codes.LOST_ERRORS else codes.REFUSALS.get(code)

    def callers_mistake(self) -> str | None:
        from harbor_slurm.gpus.nvidia.system_library import only_the_callers_fails

        mistake = "the libnvidia-ml.so.1 on your LD_LIBRARY_PATH does not fit the driver"
        return mistake if only_the_callers_fails() else None

    def load_tests(self, settings: LoadSettings, gpus: int, seconds: int) -> LoadPlan:
        from harbor_slurm.gpus.nvidia.load_tests import plan

        return plan(settings, gpus, seconds)

    def tool_parsers(self) -> list[ModuleType]:
        from harbor_slurm.gpus.nvidia import dcgm, nvidia_smi

        return [dcgm, nvidia_smi]

    def classify_events(self, events: list[Event]) -> list[Event]:
        from harbor_slurm.gpus.nvidia.xid_events import classified

        return classified(events)
