"""Where no cause is proven: what changed around the failure, on any layer, and what was ruled out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from harbor_slurm.engine.conditions import match, of_event
from harbor_slurm.engine.matching import index
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.diagnosis import Evidence, Hop, iso
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Part
from harbor_slurm.model.signature import Signature

AROUND = 900
MOST = 14


def timeline(case: Case, used: set[str], failure: float) -> list[Hop]:
    """Each kind of change once for each node, the nearest to the failure; then the job's last words."""
    first: dict[tuple[object, ...], tuple[float, Hop]] = {}
    for time, kind, hop in sorted(_changes(case, used), key=lambda change: change[0]):
        if time >= failure - AROUND:
            first.setdefault(kind, (time, hop))
    nearest = sorted(first.values(), key=lambda entry: abs(entry[0] - failure))[:MOST]
    hops = [hop for _, hop in sorted(nearest, key=lambda entry: entry[0])]
    told = {(item.file, item.line) for hop in hops for item in hop.evidence}
    last = [event for event in case.last_words if (event.file, event.line) not in told]
    return hops + [Hop(event.part, event.quote or "", None, [of_event(event)]) for event in last]


def _changes(case: Case, used: set[str]) -> Iterator[tuple[float, tuple[object, ...], Hop]]:
    parts = {part.id: part for part in case.parts if part.id in used}
    for event in case.events:
        if (part := parts.get(event.part)) and (event.quote or not (case.at_its_word or event.name.startswith("job."))):
            item, own = of_event(event), event.basis == "job" or case.at_its_word
            item.context, item.quote = [], item.quote if own else None  # it may name another tenant's process
            words = item.quote or " ".join(
                map(str, filter(None, (part.device, event.name, item.value or event.fields.get("state"))))
            )
            undated = event.between[1] if event.between and event.basis == "job" else 0  # so as late as it can be
            time = max(event.time, min(undated, event.time + AROUND)) - case.clock_offsets.get(part.node or "", 0)
            yield time, (event.name, item.value, None if part.kind == "rank" else part.node), _hop(part, words, item)
    for series in case.series:
        kind = reading(series.name)
        if (part := parts.get(series.part)) and kind.kind != "gauge" and not kind.busy:
            for before, (time, value) in pairwise(series.points):
                if value != before[1]:
                    words = f"{part.device or part.id}: {kind.label} {kind.show(before[1])} -> {kind.show(value)}"
                    item = Evidence(series.name, value, None, series.source, iso(time), before[1])
                    yield time, (series.name, part.node), _hop(part, words, item)


def _hop(part: Part, words: str, item: Evidence) -> Hop:
    return Hop(part.id, words, item.at, [item], None if part.node == UNNAMED else part.node)


def ruled_out(case: Case, used: set[str], signatures: Sequence[Signature]) -> list[str]:
    """The machine's faults whose condition is known to be false on every part of their kind that the job used."""
    seen, titles = index(case), []
    blind = {gap.part for gap in case.gaps if gap.blinds}
    for signature in signatures:
        # That no file tells of a node's death, or of a service's, rules nothing out.
        watched = all(name in READINGS or name.startswith("kernel.") for name in signature.inputs)
        on = [part for part in case.parts if watched and part.kind in signature.kinds and part.id in used]
        if (
            signature.owner == "provider"
            and signature.drain
            and signature.ruled_out
            and signature.effect == "kills"
            and on
            and all(p.kind in ("gpu", "node", "driver") for p in on)
        ):
            unknown = not case.at_its_word and any(blind & {part.id, part.node} for part in on)
            if not unknown and all(match(signature, seen[part.id]).truth is False for part in on):
                titles.append(signature.title)
    return titles
