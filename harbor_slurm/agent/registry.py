"""Finds the collectors: each module of `collectors/` that has an `ENTRY`, and each GPU back end's."""

import pkgutil
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from harbor_slurm import collectors, config
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.entry import Entry, never_absent
from harbor_slurm.gpus import backend as gpus
from harbor_slurm.gpus.base import GpuBackend
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util.errors import BadInput

if TYPE_CHECKING:
    from harbor_slurm.collectors.child import Collector

SWITCHED_OFF = "it is switched off in the configuration"


def _common_entries() -> list[Entry]:
    """Those that hooks wait for come first, then those that are read most often."""
    names = (f"{collectors.__name__}.{module.name}" for module in pkgutil.iter_modules(collectors.__path__))
    entries = [module.ENTRY for module in map(import_module, names) if hasattr(module, "ENTRY")]
    return sorted(entries, key=lambda entry: (not entry.at_hook, entry.levels_every or entry.every, entry.name))


_COMMON = _common_entries()
NAMES = (*gpus.BY_SOURCE, *(entry.name for entry in _COMMON))
TOOLS = tuple(tool for entry in _COMMON for tool in entry.tools)


def entries_for(settings: config.Settings) -> list[Entry]:
    """Returns this node's collectors, also those that are switched off.

    The GPU driver's follows the others that hooks wait for, so that a GPU which it cannot open already has an address.
    """
    return sorted([*_COMMON, _gpu_entry(gpus.for_node(settings.host_root))], key=lambda entry: not entry.at_hook)


def _gpu_entry(backend: GpuBackend) -> Entry:
    collector = backend.collector()
    return Entry(backend.source, never_absent, lambda host: collector(), at_hook=True, resident=True)


def host_of(settings: config.Settings) -> Host:
    """Returns what this node's collectors may touch."""
    tools = {name: [words] if isinstance(words, str) else words for name, words in settings.tools.items()}
    vendor = gpus.for_node(settings.host_root).pci_vendor
    return Host(settings.host_root.rstrip("/"), tools, settings.ignore_devices, vendor, job_runtime())


def maker(entry: Entry, host: Host) -> "Callable[[], Collector]":
    """Returns the function that makes this collector, for a child to call."""
    assert entry.make
    return partial(entry.make, host)


def is_on(settings: config.Settings, name: str) -> bool:
    return settings.collectors.get(name, True)


def refuse_unknown_names(settings: config.Settings) -> None:
    """Raises BadInput if the settings name a collector or a tool that does not exist."""
    for key, known in (("collectors", NAMES), ("tools", TOOLS)):
        for name in getattr(settings, key):
            if name not in known:
                raise BadInput(f"{config.path_in_use()}: {key}: {name!r} is none of {', '.join(sorted(known))}")
