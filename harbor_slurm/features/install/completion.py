"""As a program, writes each shell's completion script for both commands into a folder. The installer runs it."""

import sys
from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

PROGRAMS = ("harbor", "harbor-job")


def write(folder: Path) -> None:
    """Writes the scripts. Each only calls its program back, so it must come from the click that the program uses."""
    folder.mkdir()
    for program in PROGRAMS:
        variable = f"_{program}_COMPLETE".replace("-", "_").upper()
        for shell in (BashComplete, ZshComplete, FishComplete):
            script = shell(click.Command(program), {}, program, variable).source()
            (folder / f"{program}.{shell.name}").write_text(script)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
