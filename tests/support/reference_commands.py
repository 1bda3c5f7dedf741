"""Generates docs/reference/commands.md from the click commands."""

import inspect
import textwrap

import click

from harbor_slurm.cli.main import main
from harbor_slurm.features.jobs import columns

INTRODUCTION = """# Commands

<!-- Generated from the help. To update it: make golden -->

Every command prints its own part of this page with `-h` or `--help`. `harbor --version` prints the release.
`harbor-job` is the same command as `harbor job`, and starts faster.

| exit status | meaning |
|---|---|
| 0 | Done, whatever the verdict |
| 1 | A check found a fault, or an action was refused |
| 2 | Bad usage or input |
| 3 | A needed service cannot be reached |
| 130 | Interrupted with Ctrl-C |
"""


def commands(group=main, path="harbor"):
    """Yields the full name of each command, and the command. A subcommand follows its group."""
    for name, command in sorted(group.commands.items()):
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def options(command):
    return [option for option in command.params if isinstance(option, click.Option) and not option.hidden]


def reference():
    shown = [(name, command) for name, command in commands() if not command.hidden]
    index = [
        f"| [{name}](#{name.replace(' ', '-')}) | {_cell(command.get_short_help_str(1000))} |"
        for name, command in shown
    ]
    parts = [INTRODUCTION, "\n".join(["| command | what it does |", "|---|---|", *index, ""])]
    return "\n".join(parts + [_section(name, command) for name, command in shown])


def _section(name, command):
    context = click.Context(command, info_name=name)
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    lines = [f"## {name}", "", "```text", usage, "```", "", inspect.cleandoc(command.help).replace("\b\n", ""), ""]
    if records := [option.get_help_record(context) for option in options(command)]:
        rows = [f"| `{_cell(flags)}` | {_cell(words)} |" for flags, words in records]
        lines += ["| option | meaning |", "|---|---|", *rows, ""]
    if name == "harbor job":
        lines += [f"The default columns are `{columns.DEFAULT}`. `-o` takes `all`, or any of these:", ""]
        lines += [textwrap.fill(", ".join(f"`{column}`" for column in columns.COLUMNS) + ".", 120), ""]
    return "\n".join(lines)


def _cell(text):
    return " ".join(text.split()).replace("|", "\\|")
