"""As a program, writes each shell's completion script for both commands into a folder. The installer runs it."""

import sys
from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

PROGRAMS = ("harbor", "harbor-job")


def write(folder: Path) -> None:
    """A script only calls its program back, so it knows no command, and must come from the program's own click."""
    folder.mkdir()
    for program in PROGRAMS:
        variable = f"_{program}_COMPLETE".replace("-", "_").upper()
        for shell in (BashComplete, ZshComplete, FishComplete):
            script = shell(click.Command(program), {}, program, variable).source()
            (folder / f"{program}.{shell.name}").write_text(script)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
