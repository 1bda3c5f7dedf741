"""TRANSITION: use scheduler.probes."""

from pathlib import Path
from typing import Any

from harbor_slurm import config
from harbor_slurm.features.doctor.host_checks import scheduler
from harbor_slurm.features.doctor.probes import Pending

TIMEOUT, MEND = 8, ""


def lines(*_: Any) -> Any:
    return scheduler.probes(Path(config.path_in_use()).absolute().parent, Pending(config.load, 15), 15)[0].checks()
