"""Finds the parsers that the modules of this folder declare."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType

from harbor_slurm.parsers import tools
from harbor_slurm.parsers.devices import DECLARED, ToolParser


@cache
def parsers_with(*others: ModuleType) -> tuple[ToolParser, ...]:
    """Returns the parsers that the modules of `tools/` declare, and those of these other modules."""
    own = [import_module(f"{tools.__name__}.{module.name}") for module in pkgutil.iter_modules(tools.__path__)]
    names = sorted((module.__name__ for module in (*own, *others)), key=lambda name: name.rpartition(".")[2])
    return tuple(parser for name in names for parser in DECLARED[name])
