"""Where a GPU's own records bear out what a job printed, the job's line becomes evidence on that GPU."""

from collections import defaultdict
from itertools import pairwise

from msgspec.structs import replace

from harbor_slurm.model.case import JOB, UNNAMED, Case
from harbor_slurm.model.dependencies import Dependencies
from harbor_slurm.model.records import Event

BEFORE, AFTER = 600, 30  # seconds around the job's line in which the GPU must have shown something
LINGERS = 1500  # how long a job may hang on after a line that has no time of its own
# By the job's event: the GPU's counters, and the kinds of Xid, that tell of the same trouble.
_SIGNS = {
    "job.nvlink": ("nvlink.crc_errors", "nvlink.replays", "nvlink.recoveries"),
    "job.ecc": ("contained",),
}


def borne_out(case: Case) -> list[Event]:
    """Returns a copy of each such line on each GPU that showed the same trouble at about that time.

    How much the GPU must have shown is for the signatures to say.
    """
    parts = {part.id: part for part in case.parts}
    printed = [event for event in case.events if event.name in _SIGNS and event.basis == "job" and event.part in parts]
    if not printed:
        return []
    reached, signs = Dependencies(case.links).paths(JOB), _signs(case)
    copies: dict[tuple[str, str], Event] = {}
    for event in sorted(printed, key=lambda event: event.time):
        earliest, latest = event.between or (event.time, event.last or event.time)
        if event.between and case.job and case.job.end and not case.trust_job_logs:
            earliest = max(earliest, min(latest, case.job.end) - LINGERS)
        for name in _SIGNS[event.name]:
            for gpu, spans in signs[name].items():
                if gpu not in reached or gpu not in parts or (gpu, event.name) in copies:
                    continue
                offset = case.clock_offsets.get(parts[gpu].node or "", 0)
                own = case.clock_offsets.get(parts[event.part].node or "", 0)
                near = any(
                    start - offset <= latest - own + AFTER and end - offset >= earliest - own - BEFORE
                    for start, end in spans
                )
                nodes = {parts[event.part].node, parts[gpu].node}
                if near and len(nodes - {None, UNNAMED}) < 2:
                    copies[gpu, event.name] = _moved(event, gpu, offset - own)
    return list(copies.values())


def _moved(event: Event, part: str, shift: float) -> Event:
    """Returns the job's line as a machine's evidence on this part, by that node's clock."""
    between = event.between and (event.between[0] + shift, event.between[1] + shift)
    return replace(event, part=part, basis="machine", time=event.time + shift, last=None, between=between, fields={})


def _signs(case: Case) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """Returns, by sign and part, the spans in which the sign showed."""
    wanted = {name for names in _SIGNS.values() for name in names}
    signs: dict[str, dict[str, list[tuple[float, float]]]] = {name: defaultdict(list) for name in wanted}
    for series in case.series:
        if series.name in wanted and (rises := [(a[0], b[0]) for a, b in pairwise(series.points) if b[1] > a[1]]):
            signs[series.name][series.part] += rises
    for event in case.events:
        if event.name == "kernel.xid" and (kind := str(event.fields.get("kind"))) in wanted:
            signs[kind][event.part].append(event.between or (event.time, event.last or event.time))
    return signs
