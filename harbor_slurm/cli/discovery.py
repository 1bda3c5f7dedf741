"""Finds the click commands of the features, in the modules `features/*/command.py` and `features/*/*_command.py`."""

import os
from importlib import import_module

import click

from harbor_slurm import features

_FOLDER = features.__path__[0]


def every_command() -> list[click.Command]:
    """Imports and returns the commands of all features."""
    return [command for feature in sorted(os.listdir(_FOLDER)) for command in _commands_of(feature)]


def in_its_own_folder(name: str) -> click.Command | None:
    """Returns the command if its feature has the same name. That spares importing the other features."""
    commands = _commands_of(name) if name.isidentifier() else []
    return next((command for command in commands if command.name == name), None)


def _commands_of(feature: str) -> list[click.Command]:
    folder = os.path.join(_FOLDER, feature)
    files = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    modules = [
        import_module(f"{features.__name__}.{feature}.{file.removesuffix('.py')}")
        for file in files
        if file == "command.py" or (file.endswith("_command.py") and not file.startswith("."))
    ]
    commands = [value for module in modules for value in vars(module).values() if isinstance(value, click.Command)]
    subcommands = [child for group in commands if isinstance(group, click.Group) for child in group.commands.values()]
    return [command for command in commands if command not in subcommands]
