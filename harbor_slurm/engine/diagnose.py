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
        and not any(one.slowed for one in found)
    ):
        # With nothing to bear it out, less activity may only be the job's next phase.
        case, found = replace_fields(case, speed=None), [one for one in found if one.signature.tag != SLOWDOWN]
    for one in found:
        one.ruled_out = is_ruled_out(one, case)
    found.sort(key=lambda one: _rank(one, case))
    reach = Reach(found)
    candidates = [one for one in found if _could_be_the_cause(one, case, reach)]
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
        also=[one.finding() for one in (*found, *earlier) if one not in told and _worth_telling(one)],
        chain=_chain(case, cause, paths.get(cause.part.id, []), explained) if cause else [],
        gaps=unseen(case, set(paths), signatures),
        echoes=sum(
            item.count or 0 for one in found if is_echo(one) and one.match.basis == "job" for item in one.match.evidence
        ),
    )
    _quote_the_last_errors(diagnosis, case)
    add_toll(diagnosis, case, cause or next(iter(suspects), None))
    if suspects and suspects[0].signature.effect != "slows":
        diagnosis.timeline = timeline(case, set(paths), min(one.onset for one in suspects))
        diagnosis.ruled_out = [f"{one.signature.title}, which the readings do not bear out" for one in matches.refuted]
        diagnosis.ruled_out += ruled_out(case, set(paths), signatures)
    return diagnosis


def _quote_the_last_errors(diagnosis: Diagnosis, case: Case) -> None:
    """With the first finding that is about the job's own word or its end. A machine's evidence stays its own."""
    told = [diagnosis.cause] if diagnosis.cause else diagnosis.suspects
    quoted = {(item.file, item.line) for finding in told for item in finding.evidence}
    own = [finding for finding in told if finding.basis == "job" or finding.part == JOB]
    for event in (event for event in case.last_errors if own and (event.file, event.line) not in quoted):
        finding = next((one for one in own if any(item.name == event.name for item in one.evidence)), own[0])
        if len(finding.evidence) < MOST_QUOTES:
            finding.evidence = [*finding.evidence, of_event(event)]


def _of_the_gravest_outcome(candidates: list[Candidate], case: Case) -> list[Candidate]:
    """Why a slow job died matters more than why it was slow, unless Slurm merely ended it."""
    if not (slowed(case) and case.failed):
        return candidates
    of_its_speed = [
        one for one in candidates if one.signature.tag == SLOWDOWN or (one.slowed and one.signature.effect == "slows")
    ]
    of_its_end = [one for one in candidates if one not in of_its_speed]
    merely_ended = all(one.signature.ending and one.signature.layer == "scheduler" for one in of_its_end)
    if merely_ended and any(one.role == "fault" for one in of_its_speed):
        return of_its_speed
    return [one for one in candidates if one in of_its_end or any(is_echo(b) and causes(one, b) for b in of_its_end)]


def _without_old_programs_errors(candidates: list[Candidate]) -> list[Candidate]:
    """Of a machine, a doubt about a part matters more than what some program did wrong at another time."""
    doubts = [one for one in candidates if one.signature.owner == "provider" and one.role == "suspicion"]
    return [
        one
        for one in candidates
        if one.signature.owner == "provider"
        or not doubts
        or any(one.onset - ANOTHER_TIME <= doubt.last and doubt.onset <= one.last + ANOTHER_TIME for doubt in doubts)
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
    return [one for one in found if one in kept]


def _could_be_the_cause(one: Candidate, case: Case, reach: Reach) -> bool:
    signature, job = one.signature, case.job
    if one.relation is None or signature.effect == "warns":
        return False
    if job is None:
        return signature.owner == "provider" or case.at_its_word
    if signature.ending or one.slowed:
        return True
    if signature.needs_onset and one.match.earliest is None:
        return False
    if job.end is not None and one.earliest > job.end + AFTER_THE_END:
        return False
    if signature.explains_states and case.ended_as not in signature.explains_states:
        return False
    if job.end is not None and signature.kills_within and job.end - one.last > seconds(signature.kills_within):
        return False
    if case.failed:  # what only slows can still have set off a hang, if the two began together
        began_a_hang = one.match.earliest is not None and any(map(is_echo, reach.caused_by(one)))
        return signature.effect == "kills" or began_a_hang
    if slowed(case) or cost_nothing(one, case):
        return False
    rode_it_out = signature.transient and case.ended_as == "COMPLETED"
    return signature.owner == "provider" and one.role == "fault" and not rode_it_out


def _unexplained(ranked: list[Candidate]) -> list[Candidate]:
    """Of two findings that explain each other, the one that ranks first stays."""
    reach, order = Reach(ranked), {one: at for at, one in enumerate(ranked)}
    explained = {b for a in ranked for b in reach.explained_by(a) if order[a] < order[b] or not explains(b, a)}
    return [one for one in ranked if one not in explained] or ranked[:1]


def _explained_by(cause: Candidate, found: list[Candidate], reach: Reach) -> list[Candidate]:
    story, order = {cause}, {one: at for at, one in enumerate(found)}
    for a in (todo := [cause]):
        new = {b for b in reach.explained_by(a) if b not in story and b.relation and not b.signature.ending}
        todo += sorted(new, key=order.__getitem__)
        story |= new
    return sorted(todo[1:], key=lambda one: (is_echo(one), one.onset))


def _rank(one: Candidate, case: Case) -> tuple[object, ...]:
    """With no job to tie them to, the machine's own faults come before a program's."""
    signature = one.signature
    role = _ROLE_ORDER.index(one.role) + (signature.ending and one.role != "fault")
    tenants = case.job is None and signature.owner == "tenant"
    nearness: tuple[float, ...] = (0, 0, 0, 0)
    if one.slowed:
        nearness = (one.relation == "may_use", signature.only_if_slow, *_lead(one, case))
    return role, signature.ending, tenants, nearness, one.onset, one.match.basis == "job", one.part.id, signature.id


def _lead(one: Candidate, case: Case) -> tuple[float, float]:
    """Among those that slowed the job, the least is the likeliest."""
    return distance(one, case), 2 - weight(one, case)


def _assert(ranked: list[Candidate], case: Case) -> tuple[Candidate | None, list[Candidate]]:
    if not ranked or ranked[0].role != "fault":
        return None, ranked[:MAX_SUSPECTS]
    first = ranked[0]

    def is_a_rival(one: Candidate) -> bool:
        in_another_zone = one.match.untied and one.match.latest is not None and one.signature.role == "fault"
        if one.role != "fault" and not (in_another_zone and one.relation == "uses"):
            return causes(one, first)
        if one.slowed and first.slowed and _lead(one, case) > _lead(first, case):
            return False
        other_owner = one.signature.owner != first.signature.owner and not one.signature.ending
        together = (one.slowed and first.slowed) or one.earliest <= first.latest + CLOCK_ERROR
        # A failing part can raise such errors before it is seen to fail, and the job was still running.
        leads_to_it = any(rule.tag == first.signature.tag for rule in one.signature.causes)
        together |= leads_to_it and first.match.basis == "machine" and one.earliest <= first.last + STILL_DYING
        return case.job is not None and other_owner and together

    rivals = list(filter(is_a_rival, ranked[1:]))
    suspects = [*rivals, first] if first.signature.ending else [first, *rivals]
    return (None, suspects[:MAX_SUSPECTS]) if rivals else (first, [])


def _shortlist(suspects: list[Candidate]) -> list[Finding]:
    """A symptom's other meanings follow it, and those of the first come before any echo."""
    firsts = [one.finding(suspect=True) for one in suspects]
    others = [
        replace_fields(finding, layer=it.layer, owner=it.owner, summary=one.word(it.says), check=one.word(it.check))
        for one, finding in zip(suspects, firsts, strict=True)
        for it in one.signature.shortlist
    ]
    strong = 1 + sum(not is_echo(one) and not one.signature.ending for one in suspects[1:])
    return [*firsts[:strong], *others, *firsts[strong:]][:MAX_SUSPECTS]


def _worth_telling(one: Candidate) -> bool:
    """How Slurm saw the end is in the job's state, echoes are counted, and other tenants' errors are their own."""
    if one.signature.ending or one.signature.unspecific or is_echo(one) or one.gathered_in:
        return False
    return one.signature.owner == "provider" or one.relation == "uses"


def _hardware(
    found: list[Candidate], case: Case, suspects: list[Candidate]
) -> Literal["faulty", "suspect", "cleared", "unobserved"]:
    def bears_on_it(one: Candidate) -> bool:
        """A doubt about a drive that the job may never have touched does not make its hardware suspect."""
        remote = one.signature.effect == "slows" or (one.relation == "may_use" and one.part.kind != "gpu")
        return case.job is None or one.role == "fault" or one in suspects or not remote

    roles = {
        one.role
        for one in found
        if one.relation
        and one.signature.owner == "provider"
        and one.signature.layer != "scheduler"
        and one.signature.hardware
        and bears_on_it(one)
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
    for one in sorted(explained, key=lambda one: one.role != "fault"):  # a part's warnings add nothing to its fault
        if one.role == "fault" or is_echo(one) or one.part.id not in places:
            told.setdefault((one.part.id, one.signature.tag), one)
            places.add(one.part.id)
    for one in (cause, *(one for one in explained if told.get((one.part.id, one.signature.tag)) is one)):
        finding = one.finding()
        # A symptom's own words guess at a cause, which is now known.
        words = finding.summary if one.role == "fault" else in_a_sentence(finding.title)
        hops.append(Hop(finding.part, words, finding.at, finding.evidence, finding.node))
    return hops
