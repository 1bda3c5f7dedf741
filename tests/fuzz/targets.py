"""Finds the fuzzing targets by name."""

from importlib import import_module


def by_name(wanted=()):
    """Imports no more than the wanted ones need, since instrumenting the server takes seconds."""
    targets = {}
    for module in ("readers", "files", "server"):
        if not (wanted and targets.keys() >= set(wanted)):
            targets |= {target.name: target for target in import_module(f"{__package__}.{module}").TARGETS}
    return targets
