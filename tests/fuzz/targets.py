from importlib import import_module


def by_name(wanted=()):
    """Imports no more than the wanted ones need, since instrumenting the server takes seconds."""
    found = {}
    for module in ("readers", "files", "server"):
        if not (wanted and found.keys() >= set(wanted)):
            found |= {target.name: target for target in import_module(f"{__package__}.{module}").TARGETS}
    return found
