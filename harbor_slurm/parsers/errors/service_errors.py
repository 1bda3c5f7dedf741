"""Finds an error on which a service's log ends, and which no pattern knows."""

import re
from collections.abc import Sequence

from harbor_slurm.model.digest import Hit
from harbor_slurm.parsers.errors.error_reasons import Reason, reason_of
from harbor_slurm.parsers.log_patterns.matching import A_DAEMONS_STAMP
from harbor_slurm.parsers.log_patterns.positions import quoted
from harbor_slurm.parsers.text import error_lines
from harbor_slurm.parsers.text.error_lines import Level
from harbor_slurm.parsers.text.lines import Line

EVENT = "service.error"
LAST_LINES = 12
_OF_SLURM = re.compile(r"^\[\d{4}-\d\d-\d\dT| slurm\w*d(?:\[\d+\])?: ")
_SYSTEMD = re.compile(r"Failed with result|Failed to start |Main process exited, code=\w+, status=[1-9]")


def last_error(lines: Sequence[tuple[int, Line]]) -> Hit | None:
    """Returns the gravest error among a log's last lines, which come with their numbers.

    A whole machine's log is passed over, since some service always complains.
    """
    programs = {line.program for _, line in lines if line.program and not A_DAEMONS_STAMP.match(line.whole)}
    is_a_services = programs or any(A_DAEMONS_STAMP.match(line.whole) for _, line in lines)
    if not is_a_services or "kernel" in programs or len(programs - {"systemd"}) > 2:
        return None
    errors = []
    for number, line in lines[-LAST_LINES:]:
        error = None if " CANCELLED AT " in line.text else error_lines.error_in(line.text)  # slurmd's word for a cancel
        reason = reason_of(error.message) if error else Reason.UNSTATED
        if error and (error.level > Level.TROUBLE or reason.may_be_the_machine or _SYSTEMD.search(line.text)):
            errors.append((reason.may_be_the_machine, error.level, -number, line, reason))
        elif errors and line.program and not A_DAEMONS_STAMP.match(line.whole) and _recovered(line):
            errors.clear()
    if not errors:
        return None
    _, _, number, line, reason = max(errors, key=lambda entry: entry[:3])
    fields: dict[str, str | int] = {"about": "slurm" if _OF_SLURM.search(line.whole) else reason.name.lower()}
    return Hit(EVENT, "cause", "", -number, quoted(line.whole), fields, stamp=line.stamp, host=line.host)


def _recovered(line: Line) -> bool:
    return error_lines.went_well(line.text) or (line.program == "systemd" and "Started " in line.text)
