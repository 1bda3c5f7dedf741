"""What a diagnosis with no proven cause adds: what changed around the failure, and what was ruled out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from harbor_slurm.analysis.vocabulary import is_about_the_job, is_always_watched
from harbor_slurm.engine.conditions import match, of_event
from harbor_slurm.engine.matching import index
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.diagnosis import Evidence, Hop, iso
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Part
from harbor_slurm.model.signature import Signature

AROUND = 900  # seconds
MOST_CHANGES = 14


class _Change(NamedTuple):
    time: float
    key: tuple[object, ...]  # changes with one key are repeats of each other
    hop: Hop


def timeline(case: Case, used: set[str], failure: float) -> list[Hop]:
    """Returns the changes nearest to the time of the failure, each once for each node, then the job's last lines."""
    parts = {part.id: part for part in case.parts if part.id in used}
    first: dict[tuple[object, ...], _Change] = {}
    for change in sorted((*_of_events(case, parts), *_of_readings(case, parts)), key=lambda change: change.time):
        if change.time >= failure - AROUND:
            first.setdefault(change.key, change)
    nearest = sorted(first.values(), key=lambda change: abs(change.time - failure))[:MOST_CHANGES]
    hops = [change.hop for change in sorted(nearest, key=lambda change: change.time)]
    quoted = {(item.file, item.line) for hop in hops for item in hop.evidence}
    last = [event for event in case.output_tail if (event.file, event.line) not in quoted]
    return hops + [Hop(event.part, event.quote or "", None, [of_event(event)]) for event in last]


def _of_events(case: Case, parts: dict[str, Part]) -> Iterator[_Change]:
    for event in case.events:
        if (part := parts.get(event.part)) and (event.quote or not (case.trust_job_logs or is_about_the_job(event))):
            item, own = of_event(event), event.basis == "job" or case.trust_job_logs
            item.context, item.quote = [], item.quote if own else None  # it may name another tenant's process
            words = item.quote or " ".join(
                map(str, filter(None, (part.device, event.name, item.value or event.fields.get("state"))))
            )
            # A job's undated line goes as late as it can.
            latest = event.between[1] if event.between and event.basis == "job" else 0
            time = max(event.time, min(latest, event.time + AROUND)) - case.clock_offsets.get(part.node or "", 0)
            node = None if kind(part.kind).process else part.node
            yield _Change(time, (event.name, item.value, node), _hop(part, words, item))


def _of_readings(case: Case, parts: dict[str, Part]) -> Iterator[_Change]:
    """Yields each change of a state or an error counter. Gauges and counters of work change all the time."""
    for series in case.series:
        declared = reading(series.name)
        if (part := parts.get(series.part)) and declared.kind != "gauge" and not declared.busy:
            for (_, before), (time, value) in pairwise(series.points):
                if value != before:
                    change = f"{declared.label} {declared.show(before)} -> {declared.show(value)}"
                    item = Evidence(series.name, value, None, series.source, iso(time), before)
                    yield _Change(
                        time, (series.name, part.node), _hop(part, f"{part.device or part.id}: {change}", item)
                    )


def _hop(part: Part, words: str, item: Evidence) -> Hop:
    return Hop(part.id, words, item.at, [item], None if part.node == UNNAMED else part.node)


def ruled_out(case: Case, used: set[str], signatures: Sequence[Signature]) -> list[str]:
    """Returns the titles of the fatal faults that are known to be absent from every part that the job used."""
    by_part, titles = index(case), []
    blind = set() if case.trust_job_logs else {gap.part for gap in case.gaps if gap.blinds}
    for signature in signatures:
        if (
            signature.drain
            and signature.effect == "kills"
            and signature.kills.ruled_out
            and is_always_watched(signature)
        ):
            parts = [part for part in case.parts if part.kind in signature.kinds and part.id in used]
            known = all(kind(part.kind).universal and blind.isdisjoint((part.id, part.node)) for part in parts)
            if parts and known and all(match(signature, by_part[part.id]).truth is False for part in parts):
                titles.append(signature.title)
    return titles
