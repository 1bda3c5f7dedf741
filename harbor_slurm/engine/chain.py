"""The chain of an asserted cause: from the job to the faulty part, and on through what the fault led to."""

from collections.abc import Iterator, Sequence

from harbor_slurm.engine import wording
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.matches import Matches
from harbor_slurm.model.case import JOB, UNNAMED
from harbor_slurm.model.diagnosis import Hop, in_a_sentence
from harbor_slurm.model.kinds import kind


def chain(matches: Matches, cause: Candidate, effects: Sequence[Candidate]) -> list[Hop]:
    hops = list(_path_to(cause, matches))
    for candidate in (cause, *_distinct(effects, cause, matches)):
        finding = matches.finding(candidate)
        # A symptom's own summary guesses at a cause, and the cause is known here.
        summary = finding.summary if matches.graph.is_fault(candidate) else in_a_sentence(finding.title)
        hops.append(Hop(finding.part, summary, finding.at, finding.evidence, finding.node))
    return hops


def _path_to(cause: Candidate, matches: Matches) -> Iterator[Hop]:
    """Yields a hop for the job, the node, and each other part on the way to the cause's own."""
    job, parts = matches.case.job, {part.id: part for part in matches.case.parts}
    stops = [JOB] if job else []
    stops += [cause.node] if cause.node else []
    stops += [link.b for link in matches.paths.get(cause.part.id, []) if link.b not in stops]
    for part in (parts[stop] for stop in stops if stop in parts and stop not in (cause.part.id, UNNAMED)):
        if job and part.id == JOB:
            summary = wording.job_hop(job)
        elif job and kind(part.kind).whole_node:
            summary = wording.node_hop(part, job)
        else:
            summary = wording.part_hop(part)
        yield Hop(part.id, summary, node=part.node)


def _distinct(effects: Sequence[Candidate], cause: Candidate, matches: Matches) -> list[Candidate]:
    """Keeps one effect for each part and tag. A warning or a suspicion adds nothing on a part that is already shown."""
    graph, shown_parts = matches.graph, {cause.part.id}
    chosen: dict[tuple[str, str], Candidate] = {}
    for effect in sorted(effects, key=lambda effect: not graph.is_fault(effect)):
        if graph.is_fault(effect) or graph.is_symptom(effect) or effect.part.id not in shown_parts:
            chosen.setdefault((effect.part.id, effect.signature.tag), effect)
            shown_parts.add(effect.part.id)
    kept = set(chosen.values())
    return [effect for effect in effects if effect in kept]
