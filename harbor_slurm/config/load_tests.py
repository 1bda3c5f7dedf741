"""The `load` section of harbor.yaml."""

from msgspec import Struct

from harbor_slurm.config.checks import is_path


class LoadSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # Each is a path on the nodes. True: look for it. False: do without.
    dcgmi: bool | str = True
    all_reduce_perf: bool | str = True
    gpu_burn: bool | str = True
    python: bool | str = True
    srun_options: tuple[str, ...] = ()  # for a burn-in's job

    def __post_init__(self) -> None:
        for key in ("dcgmi", "all_reduce_perf", "gpu_burn", "python"):
            path = getattr(self, key)
            if isinstance(path, str) and not is_path(path):
                raise ValueError(f"{key} {path!r} is neither an absolute path nor false")
        for option in self.srun_options:
            if not (option.startswith("--") and option.isprintable()):
                raise ValueError(f"srun_options: {option!r} should look like --account=ops")
