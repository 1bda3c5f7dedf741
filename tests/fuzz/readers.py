"""A target for each reader that takes nothing but text or bytes. They are found by their signatures."""

import inspect
import pickle
import pkgutil
from contextlib import suppress
from functools import partial
from importlib import import_module

from harbor_slurm import parsers
from harbor_slurm.gpus.nvidia import dcgm, nvidia_smi
from harbor_slurm.util.errors import BadInput
from tests.fuzz.mutations import spoil_text, spoil_tree
from tests.fuzz.target import Target, can_travel, seed_files

MODULES = {
    module.name.rpartition(".")[2]: import_module(module.name)
    for module in pkgutil.walk_packages(parsers.__path__, f"{parsers.__name__}.")
} | {"dcgm": dcgm, "nvidia_smi": nvidia_smi}
_PLAIN = {"entries": [(1, -(2**40), 0.5, None, True)], "text": "é", "bytes": b"x"}
_SEEDS = {
    "lines": seed_files("log", "kmsg"),
    "stamps": seed_files("log"),
    "plain_pickle": [pickle.dumps(_PLAIN, protocol) for protocol in (3, 5)],
}


def _functions(module):
    """Each with the type that it takes."""
    for name, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__ and not name.startswith("_"):
            needed = [
                parameter
                for parameter in inspect.signature(function).parameters.values()
                if parameter.default is parameter.empty
            ]
            if len(needed) == 1 and (needed[0].annotation is bytes or needed[0].name in ("text", "whole")):
                yield function, needed[0].annotation


def _read(functions, data, folder):
    for function, takes in functions:
        with suppress(BadInput):
            result = function(data if takes is bytes else data.decode(errors="replace"))
            if function.__module__ != MODULES["plain_pickle"].__name__:  # its lists may hold themselves
                can_travel(result)


def _seeds(name, folder):
    """With no file of its name under seeds/, a reader starts from its own source, which holds its words."""
    return _SEEDS.get(name) or seed_files(name) or [inspect.getsource(MODULES[name]).encode()]


def spoil(data, rng):
    return spoil_tree(data, rng) if data[:1] == b"{" and rng.random() < 0.8 else spoil_text(data, rng)


TARGETS = [
    Target(name, partial(_read, functions), partial(_seeds, name), spoil)
    for name, module in MODULES.items()
    if (functions := list(_functions(module)))
]
