"""Reads sacct's output as people save it: aligned or parsable, with whatever columns they chose."""

import re
from collections.abc import Iterator
from contextlib import suppress

from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.parsers.numbers import whole
from harbor_slurm.parsers.text import stamps
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

MOST_NAMES = 2_000_000
MOST_COLUMNS = 200
# The states that sacct(1) lists, by their abbreviations.
STATES = {
    "BF": "BOOT_FAIL", "CA": "CANCELLED", "CD": "COMPLETED", "DL": "DEADLINE", "F": "FAILED", "NF": "NODE_FAIL",
    "OOM": "OUT_OF_MEMORY", "PD": "PENDING", "PR": "PREEMPTED", "R": "RUNNING", "RQ": "REQUEUED", "RS": "RESIZING",
    "RV": "REVOKED", "S": "SUSPENDED", "TO": "TIMEOUT",
}  # fmt: skip


def read(text: str) -> tuple[list[Attempt], str | None]:
    """Returns the attempts in the text, and a sentence about any times that could not be understood."""
    attempts: list[Attempt] = []
    named, trouble = 0, None
    for row in _rows(text.splitlines()):
        job, _, step = row.get("jobid", row.get("jobidraw", "")).partition(".")
        words = row.get("state", "").rstrip("+").split()
        state = next((name for name in STATES.values() if words and name.startswith(words[0])), None)
        if not re.fullmatch(r"[0-9]{1,10}([_+][0-9]+)?", job) or not state:
            continue
        code, signal = [*map(int, re.findall("[0-9]{1,5}", row.get("exitcode", ""))), 0, 0][:2]
        name, nodes = row.get("jobname", ""), _nodes(row.get("nodelist", ""))
        down = _nodes(row.get("failednode", ""))
        if (named := named + len(nodes) + len(down)) > MOST_NAMES:
            raise BadInput(f"accounting that names over {MOST_NAMES:,} nodes in all; give sacct -j for one job")
        start, end = _time(row.get("start", "")), _time(row.get("end", ""))
        for cell, time in ((row.get("start", ""), start), (row.get("end", ""), end)):
            if time is None and re.search("[0-9]", cell):
                trouble = f"times such as {cell[:30]!r} were not used; run sacct with SLURM_TIME_FORMAT=standard"
        if step and attempts and attempts[-1].id == job:
            attempts[-1].steps.append(Step(step, name, state, start, end, nodes, code, signal))
        elif not step:
            raw_id, user = int(re.split("[_+]", job)[0]), row.get("user", "")
            attempt = Attempt("", job, raw_id, name, user, -1, state, start or 0, start, end, nodes)
            attempt.exit_code, attempt.signal = code, signal
            attempt.cancelled_by = whole(words[2][:10]) if words[2:] else None
            attempt.time_limit = row.get("timelimit", "")
            attempt.down = [NodeDown(node, "") for node in down]
            attempts.append(attempt)
    return attempts, trouble


def _rows(lines: list[str]) -> Iterator[dict[str, str]]:
    """Yields each line after a header, as cells by their columns' names in lower case."""
    names: list[str] = []
    spans: list[tuple[int, int]] = []
    separator = ""
    for number, line in enumerate(lines):
        below = lines[number + 1] if number + 1 < len(lines) else ""
        if re.search(r"\bJobID(Raw)?\b", line) and "State" in line and "sacct " not in line:
            spans = [dashes.span() for dashes in re.finditer("-+", below)] if re.fullmatch("[- ]+", below) else []
            separator = "" if spans else max("|,;\t", key=line.count)
            cells = line.split() if spans else line.split(separator)
            names = [cell.strip(' "').lower() for cell in cells[:MOST_COLUMNS]]
        elif names:
            cells = [line[start:end] for start, end in spans[:MOST_COLUMNS]] if spans else line.split(separator)
            yield {name: cell.strip(' "') for name, cell in zip(names, cells, strict=False)}


def _time(text: str) -> int | None:
    if re.fullmatch("1[0-9]{9}", text):
        return int(text)
    stamp = None if re.match(r"\d\d?/", text) else stamps.find(text)  # 04/05/2026 can be either of two days
    return int(stamp.seconds) if stamp and stamp.kind == "date" else None


def _nodes(text: str) -> list[str]:
    with suppress(BadInput):
        if not text.endswith("+") and not text.startswith("None"):  # a cut list names the wrong nodes
            return hostlist.expand(text)
    return []
