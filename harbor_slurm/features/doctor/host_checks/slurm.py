"""Whether Slurm calls the hooks."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.doctor.probes import Pending, or_else
from harbor_slurm.features.install import site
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


def lines(folder: Path, running: Pending[Values]) -> Iterator[Check]:
    return or_else(_wrong_lines(folder, running), Check("slurm.conf", "ok", "Slurm runs with all of Harbor's lines."))


def _wrong_lines(folder: Path, running: Pending[Values]) -> Iterator[Check]:
    path = site.find_slurm_conf(None)
    written: Values | None = None
    try:
        if path:
            written = defaultdict(list)
            for line in site.lines_of(path, ours=Path(os.devnull)):
                written[line.key].append(line.value)
    except HarborError as error:
        written = None
        yield Check("slurm.conf", "unchecked", str(error))
    try:
        in_force: Values | None = running.result()
    except HarborError as error:
        in_force = None
        yield Check("slurm.conf", "fault", str(error), "Start slurmctld and munged; `scontrol ping` must answer here.")
    if (values := written if in_force is None else in_force) is None:
        return
    beside, add = path.parent if path else Path("/"), f"Add the lines of {folder}/slurm.conf to slurm.conf. {APPLY}"
    missing = _missing(values, folder, beside)
    unwritten = missing if written is None else _missing(written, folder, beside)
    if len(missing) == len(_WITHOUT):
        yield Check("slurm.conf", "fault", "Slurm calls none of Harbor's hooks.", add if unwritten else APPLY)
        return
    for key in missing:
        words = f"{key} is not Harbor's hook, so {_WITHOUT[key]}."
        yield Check("slurm.conf", "fault" if key in _NEEDED else "warning", words, add if key in unwritten else APPLY)
    if lost := [key for key in unwritten if key not in missing]:
        words = f"{path} lacks Harbor's {', '.join(lost)}, which the controller still runs with."
        yield Check("slurm.conf", "fault" if set(lost) & set(_NEEDED) else "warning", words, add)
    flags = set(",".join(values.get("PrologFlags", [])).lower().split(","))
    if flags.isdisjoint(("alloc", "contain", "x11", "nohold", "deferbatch")):  # each implies Alloc
        words = "PrologFlags lacks Alloc, so a node's Prolog waits for the job's first step there."
        yield Check("slurm.conf", "warning", words, add)
    if "HealthCheckProgram" not in missing and (values.get("HealthCheckInterval") or ["0"])[-1].split()[0] == "0":
        words = f"HealthCheckInterval is 0, so {_WITHOUT['HealthCheckProgram']}."
        yield Check("slurm.conf", "warning", words, f"Set HealthCheckInterval=300. {APPLY}")


def _missing(values: Values, folder: Path, beside: Path) -> list[str]:
    def calls(pattern: str, hook: Path) -> bool:
        pattern = str(beside / pattern)
        return os.path.realpath(hook) in map(os.path.realpath, [pattern, *glob.glob(pattern)])

    return [
        key
        for name, key in site.HOOK_KEYS.items()
        if not any(calls(value, folder / "hooks" / name) for value in values.get(key, ()))
    ]
