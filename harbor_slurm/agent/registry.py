"""Finds the collectors: each file of this folder that has an `ENTRY`, and the three that hooks wait for."""

import pkgutil
from importlib import import_module

from harbor_slurm import collectors, config
from harbor_slurm.collectors import kernel_log, pcie
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.gpus.nvidia import nvml
from harbor_slurm.util.errors import BadInput

SWITCHED_OFF = "it is switched off in the configuration"


def _entries() -> list[Entry]:
    names = (f"{collectors.__name__}.{found.name}" for found in pkgutil.iter_modules(collectors.__path__))
    return [module.ENTRY for module in map(import_module, names) if hasattr(module, "ENTRY")]


COLLECTORS = sorted(_entries(), key=lambda entry: (entry.levels_every or entry.every, entry.name))
NAMES = (nvml.SOURCE, pcie.SOURCE, kernel_log.SOURCE, *(entry.name for entry in COLLECTORS))
TOOLS = tuple(tool for entry in COLLECTORS for tool in entry.tools)


def is_on(settings: config.Settings, name: str) -> bool:
    return settings.collectors.get(name, True)


def refuse_unknown_names(settings: config.Settings) -> None:
    for key, known in (("collectors", NAMES), ("tools", TOOLS)):
        for name in getattr(settings, key):
            if name not in known:
                raise BadInput(f"{config.path_in_use()}: {key}: {name!r} is none of {', '.join(sorted(known))}")
