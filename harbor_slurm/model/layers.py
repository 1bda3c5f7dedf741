"""The layers that a fault can be in, and who can have to fix it. Signatures and settings both name them."""

from typing import Literal

Layer = Literal[
    "workload", "framework", "scheduler", "driver", "gpu", "pcie", "nvlink", "network", "storage", "platform", "host"
]  # fmt: skip
Owner = Literal["provider", "tenant"]
