"""The `load` section of harbor.yaml."""

from msgspec import Struct

from harbor_slurm.config.checks import is_path


class LoadSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The programs that load a node's GPUs, and how they are started."""

    dcgmi: bool | str = True
    """The absolute path of DCGM's `dcgmi` on the nodes, `true` to look on the caller's `PATH` there, or `false` to do
    without. Example: `false`"""
    all_reduce_perf: bool | str = True
    """The absolute path of nccl-tests' `all_reduce_perf` on the nodes, `true` to look on the caller's `PATH` there, or
    `false` to do without. Example: `/opt/nccl-tests/build/all_reduce_perf`"""
    gpu_burn: bool | str = True
    """The absolute path of `gpu_burn` on the nodes, `true` to look on the caller's `PATH` there, or `false` to do
    without. Example: `/opt/gpu-burn/gpu_burn`"""
    python: bool | str = True
    """The absolute path of a Python with PyTorch on the nodes, `true` to try `python3` and then Harbor's own, or
    `false` to do without. Example: `/opt/pytorch/bin/python`"""
    srun_options: tuple[str, ...] = ()
    """Options for the burn-in's job. Without `--partition`, the node's partitions are tried in turn.
    Example: `[--account=ops]`"""

    def __post_init__(self) -> None:
        for key in ("dcgmi", "all_reduce_perf", "gpu_burn", "python"):
            path = getattr(self, key)
            if isinstance(path, str) and not is_path(path):
                raise ValueError(f"{key} {path!r} is neither an absolute path nor false")
        for option in self.srun_options:
            if not (option.startswith("--") and option.isprintable()):
                raise ValueError(f"srun_options: {option!r} should look like --account=ops")
