"""Finds the site's Slurm, and reads what its slurm.conf already says about hooks."""

import glob
import os
import re
import shutil
from pathlib import Path

from msgspec import Struct

from harbor_slurm.schedulers.slurm import programs
from harbor_slurm.schedulers.slurm.runtime.slurm_conf import USUAL_PLACES
from harbor_slurm.util.errors import BadInput, Unreachable

HOOK_KEYS = {
    "prolog": "Prolog",
    "epilog": "Epilog",
    "healthcheck": "HealthCheckProgram",
    "job-end": "EpilogSlurmctld",
    "unkillable": "UnkillableStepProgram",
}
REPEATABLE = ("Prolog", "Epilog", "EpilogSlurmctld")  # since Slurm 24.05
OTHER_KEYS = ("PrologFlags", "HealthCheckInterval", "MailProg")


class Line(Struct, frozen=True):
    """One setting in slurm.conf or a file that it includes."""

    key: str
    value: str
    file: str
    number: int


def find_slurm_conf(given: str | None) -> Path | None:
    """Returns the given path, or else the first slurm.conf that exists."""
    if given:
        return Path(given).absolute()
    candidates = [os.environ.get("SLURM_CONF", ""), *USUAL_PLACES]
    return next((Path(path).absolute() for path in candidates if os.path.isfile(path)), None)


def unusual_folder_of_commands() -> Path | None:
    """Returns the folder in which this shell finds sacct, if a service would not look there."""
    sacct = shutil.which("sacct")
    is_usual = not sacct or os.path.dirname(sacct) in ("/bin", "/usr/bin", "/usr/local/bin")
    return Path(sacct).parent if sacct and not is_usual and re.fullmatch(r"/[\w/.+@-]+", sacct) else None


def lines_of(slurm_conf: Path, ours: Path) -> list[Line]:
    """Returns the lines with the keys that Harbor sets, following every Include but that of `ours`."""
    wanted = {key.lower(): key for key in (*HOOK_KEYS.values(), *OTHER_KEYS)}
    lines: list[Line] = []
    cluster = ""

    def read(path: Path, depth: int) -> None:
        nonlocal cluster
        if depth > 20:
            raise BadInput(f"{path}: it includes itself")
        try:
            data = path.read_bytes()
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}; Harbor must read it to keep the site's hooks") from None
        if b"\0" in data:
            raise BadInput(f"{path}: not a text file that Slurm could read")
        pending = ""
        for number, raw in enumerate(os.fsdecode(data).removeprefix("\ufeff").splitlines(), 1):
            text = pending + re.split(r"(?<!\\)#", raw)[0].rstrip()
            pending = text[:-1] if text.endswith("\\") else ""
            if pending:
                continue
            if include := re.fullmatch(r"\s*include\s+(\S+)", text, re.I):
                pattern = str(slurm_conf.parent / include[1].replace("%c", cluster))
                for name in sorted(glob.glob(pattern)) if "*" in pattern else [pattern]:
                    if os.path.realpath(name) != os.path.realpath(ours):
                        read(Path(name), depth + 1)
                continue
            for key, value in re.findall(r'(\w+)\s*=\s*("[^"]*"|\S+)', text):
                value = value.strip('"').replace("\\#", "#")
                cluster = value.lower() if key.lower() == "clustername" else cluster
                if key.lower() in wanted and value:
                    lines.append(Line(wanted[key.lower()], value, str(path), number))

    read(slurm_conf, 0)
    return lines


def runs_every_line() -> bool:
    """Whether this Slurm runs all the Prolog lines that it finds, and not only the last."""
    try:
        return programs.version("sinfo", 5) >= (24, 5)
    except Unreachable:
        return False
