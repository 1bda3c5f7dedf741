"""`--json`, which every command that reports takes."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
import msgspec

Command = TypeVar("Command", bound=Callable[..., Any])


def json_option(help: str = "Print JSON.") -> Callable[[Command], Command]:
    """Returns the decorator that adds `--json`, as the parameter `as_json`."""
    return click.option("--json", "as_json", is_flag=True, help=help)


def print_json(value: object) -> None:
    """Prints a value, which may hold structs, as indented JSON."""
    click.echo(msgspec.json.format(msgspec.json.encode(value)))
