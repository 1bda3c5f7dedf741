"""TRANSITIONAL."""

from harbor_slurm.schedulers.slurm.runtime.slurm_conf import USUAL_PLACES, CachedConf, GpuConf, find, read

__all__ = ["USUAL_PLACES", "CachedConf", "GpuConf", "find", "read"]
