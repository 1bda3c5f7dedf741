"""The engine's second half: explain, rank and assert. It names no signature and no reading."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace as replace_fields

from harbor_slurm.engine.causation import Reach, causes, explains, is_echo, stands_for
from harbor_slurm.engine.conditions import of_event
from harbor_slurm.engine.gaps import unseen
from harbor_slurm.engine.impact import add_toll
from harbor_slurm.engine.matches import Matches, examine
from harbor_slurm.engine.matching import Candidate, match_all
from harbor_slurm.engine.slowdown import SLOWDOWN, cost_nothing, distance, is_ruled_out, slowed, weight
from harbor_slurm.engine.timeline import ruled_out, timeline
from harbor_slurm.model.case import JOB, UNNAMED, Case
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Hop, in_a_sentence
from harbor_slurm.model.records import Link
from harbor_slurm.model.signature import Signature, seconds

CLOCK_ERROR = 2.0  # Slurm counts whole seconds, and clocks in step still differ
AFTER_THE_END = 12.0  # a node's clock can be this far off before the server can tell
STILL_DYING = 30.0  # seconds after its last error in which a program may not yet have ended
ANOTHER_TIME = 600.0
MAX_SUSPECTS = 3
MOST_QUOTES = 5
_ROLE_ORDER = ("fault", "suspicion", "echo")


def diagnose(case: Case, signatures: Sequence[Signature]) -> Diagnosis:
    return conclude(examine(case, signatures))


def conclude(matches: Matches) -> Diagnosis:
    case, signatures, paths, found = matches.case, matches.signatures, matches.paths, matches.found
    if (
        case.speed
        and case.speed.basis == "gpus"
        and case.speed.against == "itself"
        and not any(candidate.slowed for candidate in found)
    ):
        # With nothing to bear it out, less activity may only be the job's next phase.
        case, found = (
            replace_fields(case, speed=None),
            [candidate for candidate in found if candidate.signature.tag != SLOWDOWN],
        )
    for candidate in found:
        candidate.ruled_out = is_ruled_out(candidate, case)
    found.sort(key=lambda candidate: _rank(candidate, case))
    reach = Reach(found)
    candidates = [candidate for candidate in found if _could_be_the_cause(candidate, case, reach)]
    candidates = _with_their_causes(_of_the_gravest_outcome(candidates, case), found, reach)
    if case.job is None:
        candidates = _without_old_programs_errors(candidates)
    cause, suspects = _assert(_unexplained(candidates), case)
    explained = _explained_by(cause, found, reach) if cause else []
    told = {cause, *suspects, *explained}
    told |= {b for a in found if a.role == "fault" and a not in told for b in reach.caused_by(a) if stands_for(a, b)}
    earlier = (
        match_all(replace_fields(case, series=[], trends=[], events=case.earlier), signatures) if case.earlier else []
    )
    diagnosis = Diagnosis(
        job=case.job,
        verdict="asserted" if cause else "unconfirmed" if suspects else "clean",
        hardware=_hardware(found, case, suspects),
        cause=cause.finding() if cause else None,
        suspects=_shortlist(suspects),
        also=[
            candidate.finding()
            for candidate in (*found, *earlier)
            if candidate not in told and _worth_telling(candidate)
        ],
        chain=_chain(case, cause, paths.get(cause.part.id, []), explained) if cause else [],
        gaps=unseen(case, set(paths), signatures),
        echoes=sum(
            item.count or 0
            for candidate in found
            if is_echo(candidate) and candidate.match.basis == "job"
            for item in candidate.match.evidence
        ),
    )
    _quote_the_last_errors(diagnosis, case)
    add_toll(diagnosis, case, cause or next(iter(suspects), None))
    if suspects and suspects[0].signature.effect != "slows":
        diagnosis.timeline = timeline(case, set(paths), min(candidate.onset for candidate in suspects))
        diagnosis.ruled_out = [
            f"{candidate.signature.title}, which the readings do not bear out" for candidate in matches.refuted
        ]
        diagnosis.ruled_out += ruled_out(case, set(paths), signatures)
    return diagnosis


def _quote_the_last_errors(diagnosis: Diagnosis, case: Case) -> None:
    """With the first finding that is about the job's own word or its end. A machine's evidence stays its own."""
    told = [diagnosis.cause] if diagnosis.cause else diagnosis.suspects
    quoted = {(item.file, item.line) for finding in told for item in finding.evidence}
    own = [finding for finding in told if finding.basis == "job" or finding.part == JOB]
    for event in (event for event in case.last_errors if own and (event.file, event.line) not in quoted):
        finding = next(
            (finding for finding in own if any(item.name == event.name for item in finding.evidence)), own[0]
        )
        if len(finding.evidence) < MOST_QUOTES:
            finding.evidence = [*finding.evidence, of_event(event)]


def _of_the_gravest_outcome(candidates: list[Candidate], case: Case) -> list[Candidate]:
    """Why a slow job died matters more than why it was slow, unless Slurm merely ended it."""
    if not (slowed(case) and case.failed):
        return candidates
    of_its_speed = [
        candidate
        for candidate in candidates
        if candidate.signature.tag == SLOWDOWN or (candidate.slowed and candidate.signature.effect == "slows")
    ]
    of_its_end = [candidate for candidate in candidates if candidate not in of_its_speed]
    merely_ended = all(
        candidate.signature.ending and candidate.signature.layer == "scheduler" for candidate in of_its_end
    )
    if merely_ended and any(candidate.role == "fault" for candidate in of_its_speed):
        return of_its_speed
    return [
        candidate
        for candidate in candidates
        if candidate in of_its_end or any(is_echo(b) and causes(candidate, b) for b in of_its_end)
    ]


def _without_old_programs_errors(candidates: list[Candidate]) -> list[Candidate]:
    """Of a machine, a doubt about a part matters more than what some program did wrong at another time."""
    doubts = [
        candidate
        for candidate in candidates
        if candidate.signature.owner == "provider" and candidate.role == "suspicion"
    ]
    return [
        candidate
        for candidate in candidates
        if candidate.signature.owner == "provider"
        or not doubts
        or any(
            candidate.onset - ANOTHER_TIME <= doubt.last and doubt.onset <= candidate.last + ANOTHER_TIME
            for doubt in doubts
        )
    ]


def _with_their_causes(candidates: list[Candidate], found: list[Candidate], reach: Reach) -> list[Candidate]:
    """One hop deeper: what is proven to have caused a candidate is one too, such as the fan behind a hot GPU."""
    behind = defaultdict(list)
    for a in found:
        if a.proven and a.signature.effect == "slows":
            for b in (b for b in reach.caused_by(a) if b.signature.owner == "provider"):
                behind[b].append(a)
    kept, todo = set(candidates), list(candidates)
    for b in todo:
        if b.role == "fault" or b.gathered_in:
            todo += (deeper := {*behind[b], *filter(None, [b.gathered_in])} - kept)
            kept |= deeper
    return [candidate for candidate in found if candidate in kept]


def _could_be_the_cause(candidate: Candidate, case: Case, reach: Reach) -> bool:
    signature, job = candidate.signature, case.job
    if candidate.relation is None or signature.effect == "warns":
        return False
    if job is None:
        return signature.owner == "provider" or case.at_its_word
    if signature.ending or candidate.slowed:
        return True
    if signature.needs_onset and candidate.match.earliest is None:
        return False
    if job.end is not None and candidate.earliest > job.end + AFTER_THE_END:
        return False
    if signature.explains_states and case.ended_as not in signature.explains_states:
        return False
    if job.end is not None and signature.kills_within and job.end - candidate.last > seconds(signature.kills_within):
        return False
    if case.failed:  # what only slows can still have set off a hang, if the two began together
        began_a_hang = candidate.match.earliest is not None and any(map(is_echo, reach.caused_by(candidate)))
        return signature.effect == "kills" or began_a_hang
    if slowed(case) or cost_nothing(candidate, case):
        return False
    rode_it_out = signature.transient and case.ended_as == "COMPLETED"
    return signature.owner == "provider" and candidate.role == "fault" and not rode_it_out


def _unexplained(ranked: list[Candidate]) -> list[Candidate]:
    """Of two findings that explain each other, the one that ranks first stays."""
    reach, order = Reach(ranked), {candidate: at for at, candidate in enumerate(ranked)}
    explained = {b for a in ranked for b in reach.explained_by(a) if order[a] < order[b] or not explains(b, a)}
    return [candidate for candidate in ranked if candidate not in explained] or ranked[:1]


def _explained_by(cause: Candidate, found: list[Candidate], reach: Reach) -> list[Candidate]:
    story, order = {cause}, {candidate: at for at, candidate in enumerate(found)}
    for a in (todo := [cause]):
        new = {b for b in reach.explained_by(a) if b not in story and b.relation and not b.signature.ending}
        todo += sorted(new, key=order.__getitem__)
        story |= new
    return sorted(todo[1:], key=lambda candidate: (is_echo(candidate), candidate.onset))


def _rank(candidate: Candidate, case: Case) -> tuple[object, ...]:
    """With no job to tie them to, the machine's own faults come before a program's."""
    signature = candidate.signature
    role = _ROLE_ORDER.index(candidate.role) + (signature.ending and candidate.role != "fault")
    tenants = case.job is None and signature.owner == "tenant"
    nearness: tuple[float, ...] = (0, 0, 0, 0)
    if candidate.slowed:
        nearness = (candidate.relation == "may_use", signature.only_if_slow, *_lead(candidate, case))
    return (
        role,
        signature.ending,
        tenants,
        nearness,
        candidate.onset,
        candidate.match.basis == "job",
        candidate.part.id,
        signature.id,
    )


def _lead(candidate: Candidate, case: Case) -> tuple[float, float]:
    """Among those that slowed the job, the least is the likeliest."""
    return distance(candidate, case), 2 - weight(candidate, case)


def _assert(ranked: list[Candidate], case: Case) -> tuple[Candidate | None, list[Candidate]]:
    if not ranked or ranked[0].role != "fault":
        return None, ranked[:MAX_SUSPECTS]
    first = ranked[0]

    def is_a_rival(candidate: Candidate) -> bool:
        in_another_zone = (
            candidate.match.untied and candidate.match.latest is not None and candidate.signature.role == "fault"
        )
        if candidate.role != "fault" and not (in_another_zone and candidate.relation == "uses"):
            return causes(candidate, first)
        if candidate.slowed and first.slowed and _lead(candidate, case) > _lead(first, case):
            return False
        other_owner = candidate.signature.owner != first.signature.owner and not candidate.signature.ending
        together = (candidate.slowed and first.slowed) or candidate.earliest <= first.latest + CLOCK_ERROR
        # A failing part can raise such errors before it is seen to fail, and the job was still running.
        leads_to_it = any(rule.tag == first.signature.tag for rule in candidate.signature.causes)
        together |= leads_to_it and first.match.basis == "machine" and candidate.earliest <= first.last + STILL_DYING
        return case.job is not None and other_owner and together

    rivals = list(filter(is_a_rival, ranked[1:]))
    suspects = [*rivals, first] if first.signature.ending else [first, *rivals]
    return (None, suspects[:MAX_SUSPECTS]) if rivals else (first, [])


def _shortlist(suspects: list[Candidate]) -> list[Finding]:
    """A symptom's other meanings follow it, and those of the first come before any echo."""
    firsts = [candidate.finding(suspect=True) for candidate in suspects]
    others = [
        replace_fields(
            finding, layer=it.layer, owner=it.owner, summary=candidate.word(it.says), check=candidate.word(it.check)
        )
        for candidate, finding in zip(suspects, firsts, strict=True)
        for it in candidate.signature.shortlist
    ]
    strong = 1 + sum(not is_echo(candidate) and not candidate.signature.ending for candidate in suspects[1:])
    return [*firsts[:strong], *others, *firsts[strong:]][:MAX_SUSPECTS]


def _worth_telling(candidate: Candidate) -> bool:
    """How Slurm saw the end is in the job's state, echoes are counted, and other tenants' errors are their own."""
    if candidate.signature.ending or candidate.signature.unspecific or is_echo(candidate) or candidate.gathered_in:
        return False
    return candidate.signature.owner == "provider" or candidate.relation == "uses"


def _hardware(
    found: list[Candidate], case: Case, suspects: list[Candidate]
) -> Literal["faulty", "suspect", "cleared", "unobserved"]:
    def bears_on_it(candidate: Candidate) -> bool:
        """A doubt about a drive that the job may never have touched does not make its hardware suspect."""
        remote = candidate.signature.effect == "slows" or (
            candidate.relation == "may_use" and candidate.part.kind != "gpu"
        )
        return case.job is None or candidate.role == "fault" or candidate in suspects or not remote

    roles = {
        candidate.role
        for candidate in found
        if candidate.relation
        and candidate.signature.owner == "provider"
        and candidate.signature.layer != "scheduler"
        and candidate.signature.hardware
        and bears_on_it(candidate)
    }
    if "fault" in roles:
        return "faulty"
    if "suspicion" in roles:
        return "suspect"
    watched = any(part.node for part in case.parts) and not any(gap.blinds for gap in case.gaps)
    return "cleared" if watched else "unobserved"


def _chain(case: Case, cause: Candidate, path: list[Link], explained: list[Candidate]) -> list[Hop]:
    parts = {part.id: part for part in case.parts}
    stops = [JOB] if case.job else []
    stops += [cause.node] if cause.node else []
    stops += [link.b for link in path if link.b not in stops]
    hops = []
    for stop in stops:
        part = parts.get(stop)
        if stop in (cause.part.id, UNNAMED) or part is None:
            continue
        if case.job and stop == JOB:
            summary = f"job {case.job.id or 'in these files'}: {case.job.state}"
        elif case.job and part.kind == "node":
            summary = f"{part.id} is 1 of the job's {len(case.job.nodes)} node(s)"
        else:
            summary = f"by way of {part.device or part.id}"
        hops.append(Hop(stop, summary, node=part.node))
    told: dict[tuple[str, str], Candidate] = {}
    places = {cause.part.id}
    for candidate in sorted(
        explained, key=lambda candidate: candidate.role != "fault"
    ):  # a part's warnings add nothing to its fault
        if candidate.role == "fault" or is_echo(candidate) or candidate.part.id not in places:
            told.setdefault((candidate.part.id, candidate.signature.tag), candidate)
            places.add(candidate.part.id)
    for candidate in (
        cause,
        *(candidate for candidate in explained if told.get((candidate.part.id, candidate.signature.tag)) is candidate),
    ):
        finding = candidate.finding()
        # A symptom's own words guess at a cause, which is now known.
        words = finding.summary if candidate.role == "fault" else in_a_sentence(finding.title)
        hops.append(Hop(finding.part, words, finding.at, finding.evidence, finding.node))
    return hops
