"""Reads the output of `sacct -D -P`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from harbor_slurm import hostlist
from harbor_slurm.errors import Unreachable
from harbor_slurm.evidence.attempt import Attempt, NodeDown, Step

# The last field is one that no user chooses, so a record's end is the first newline after it begins.
FIELDS = (
    "JobID", "JobIDRaw", "JobName", "User", "UID", "Account", "Partition", "QOS", "State", "ExitCode", "Submit",
    "Start", "End", "Timelimit", "NodeList", "AllocTRES", "WorkDir", "FailedNode", "Cluster",
)  # fmt: skip


def rows(output: str, fields: Sequence[str], delimiter: str) -> Iterator[dict[str, str]]:
    """Names can hold anything, newlines too, and nothing is escaped: count fields, not lines."""
    values: list[str] = []
    for piece in output.split(delimiter) if output else ():
        if len(values) == len(fields) - 1:
            last, _, piece = piece.partition("\n")
            yield dict(zip(fields, [*values, last], strict=True))
            values = []
        values.append(piece)
    if any(values):
        raise Unreachable("Slurm's output was cut short")


def attempts(records: Iterable[Mapping[str, str]]) -> list[Attempt]:
    found: list[Attempt] = []
    for row in records:
        job, _, step = row["JobIDRaw"].partition(".")
        state, _, by = row["State"].partition(" by ")
        code, _, signal = row["ExitCode"].partition(":")
        start, end, nodes = epoch(row["Start"]), epoch(row["End"]), node_names(row["NodeList"])
        if step:
            if found and str(found[-1].raw_id) == job:
                found[-1].steps.append(Step(step, row["JobName"], state, start, end, nodes, int(code), int(signal)))
            continue
        tres = dict(item.split("=", 1) for item in row["AllocTRES"].split(",") if "=" in item)
        typed_gpus = sum(int(count) for name, count in tres.items() if name.startswith("gres/gpu:"))
        found.append(
            Attempt(
                cluster=row.get("Cluster", ""),
                id=row["JobID"],
                raw_id=int(job),
                name=row["JobName"],
                user=row["User"] or row["UID"],
                uid=int(row["UID"]),
                state=state,
                submit=epoch(row["Submit"]) or 0,
                start=start if nodes else None,  # a job cancelled in the queue is given a start time
                end=end,
                nodes=nodes,
                gpus=int(tres.get("gres/gpu", typed_gpus)),
                cpus=int(tres.get("cpu", 0)),
                exit_code=int(code),
                signal=int(signal),
                cancelled_by=int(by) if by.isdigit() else None,
                account=row.get("Account", ""),
                partition=row["Partition"],
                qos=row.get("QOS", ""),
                tres=row["AllocTRES"],
                time_limit=row["Timelimit"],
                workdir=row["WorkDir"],
                down=[NodeDown(node, "") for node in node_names(row.get("FailedNode", "")) if state == "NODE_FAIL"],
            )
        )
    return found


def epoch(text: str) -> int | None:
    return int(text) or None if re.fullmatch("[0-9]+", text) else None


def node_names(text: str | None) -> list[str]:
    return [] if not text or text in ("None assigned", "(null)") else hostlist.expand(text)
