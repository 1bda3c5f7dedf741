"""Checks that Slurm calls the hooks."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harbor_slurm.schedulers.setup import SetupProblem
from harbor_slurm.schedulers.slurm.programs import running_config
from harbor_slurm.schedulers.slurm.setup import site
from harbor_slurm.util.errors import HarborError

TIMEOUT = 8
Values = dict[str, list[str]]  # by slurm.conf key
APPLY = "Restart slurmctld, then run `scontrol reconfigure`."
_NEEDED = ("Prolog", "Epilog")
_WITHOUT = {
    "Prolog": "no job has readings from before it",
    "Epilog": "no job has readings from its end",
    "HealthCheckProgram": "an idle node without a recorder is never read",
    "EpilogSlurmctld": "reports come some seconds later",
    "UnkillableStepProgram": "a step that cannot be killed goes unseen",
}


def problems(folder: Path) -> Iterator[SetupProblem]:
    """Compares the settings that slurmctld runs with, and those in slurm.conf, with the hooks in this folder."""
    path = site.find_slurm_conf(None)
    written: Values | None = None
    try:
        if path:
            written = defaultdict(list)
            for line in site.lines_of(path, ours=Path(os.devnull)):
                written[line.key].append(line.value)
    except HarborError as error:
        written = None
        yield SetupProblem("unchecked", str(error))
    try:
        in_force: Values | None = running_config(TIMEOUT)
    except HarborError as error:
        in_force = None
        yield SetupProblem("fault", str(error), "Start slurmctld and munged; `scontrol ping` must answer here.")
    if (values := written if in_force is None else in_force) is None:
        return
    beside, add = path.parent if path else Path("/"), f"Add the lines of {folder}/slurm.conf to slurm.conf. {APPLY}"
    missing = _missing(values, folder, beside)
    unwritten = missing if written is None else _missing(written, folder, beside)
    if len(missing) == len(_WITHOUT):
        yield SetupProblem("fault", "Slurm calls none of Harbor's hooks.", add if unwritten else APPLY)
        return
    for key in missing:
        summary = f"{key} is not Harbor's hook, so {_WITHOUT[key]}."
        yield SetupProblem("fault" if key in _NEEDED else "warning", summary, add if key in unwritten else APPLY)
    if lost := [key for key in unwritten if key not in missing]:
        summary = f"{path} lacks Harbor's {', '.join(lost)}, which the controller still runs with."
        yield SetupProblem("fault" if set(lost) & set(_NEEDED) else "warning", summary, add)
    flags = set(",".join(values.get("PrologFlags", [])).lower().split(","))
    if flags.isdisjoint(("alloc", "contain", "x11", "nohold", "deferbatch")):  # each implies Alloc
        summary = "PrologFlags lacks Alloc, so a node's Prolog waits for the job's first step there."
        yield SetupProblem("warning", summary, add)
    if "HealthCheckProgram" not in missing and (values.get("HealthCheckInterval") or ["0"])[-1].split()[0] == "0":
        summary = f"HealthCheckInterval is 0, so {_WITHOUT['HealthCheckProgram']}."
        yield SetupProblem("warning", summary, f"Set HealthCheckInterval=300. {APPLY}")


def _missing(values: Values, folder: Path, beside: Path) -> list[str]:
    """Returns the keys whose values do not call Harbor's hook. A relative path starts from `beside`."""

    def calls(pattern: str, hook: Path) -> bool:
        pattern = str(beside / pattern)
        return os.path.realpath(hook) in map(os.path.realpath, [pattern, *glob.glob(pattern)])

    return [
        key
        for name, key in site.HOOK_KEYS.items()
        if not any(calls(value, folder / "hooks" / name) for value in values.get(key, ()))
    ]
