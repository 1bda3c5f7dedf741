"""The engine's second half: decides on the matches, and writes the diagnosis."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from harbor_slurm.analysis.vocabulary import is_about_the_scheduler
from harbor_slurm.engine import wording
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.causation import stands_for
from harbor_slurm.engine.chain import chain
from harbor_slurm.engine.conditions import of_event
from harbor_slurm.engine.findings import lone_finding
from harbor_slurm.engine.gaps import unseen
from harbor_slurm.engine.graph import CauseGraph
from harbor_slurm.engine.impact import add_impact
from harbor_slurm.engine.matches import Matches
from harbor_slurm.engine.matching import match_all
from harbor_slurm.engine.policies import choose_policy
from harbor_slurm.engine.rejections import rejections
from harbor_slurm.engine.timeline import ruled_out, timeline
from harbor_slurm.engine.verdict import MAX_SUSPECTS, Rejected, Verdict, decide
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Rejection
from harbor_slurm.model.kinds import kind

MOST_QUOTES = 5


def conclude(matches: Matches) -> Diagnosis:
    """Returns the diagnosis of the matches' case. It changes nothing, so it can be called again."""
    graph, case, used = matches.graph, matches.case, set(matches.paths)
    verdict = decide(graph, choose_policy(graph))
    cause, suspects, earlier = verdict.cause, verdict.suspects, _earlier(matches)
    shortlist = _shortlist(suspects, matches)
    diagnosis = Diagnosis(
        job=case.job,
        verdict="asserted" if cause else "unconfirmed" if suspects else "clean",
        hardware=_hardware(graph, suspects),
        cause=matches.finding(cause) if cause else None,
        suspects=[finding for _, finding in shortlist],
        also=[*map(matches.finding, _also(verdict, graph)), *map(lone_finding, earlier)],
        chain=chain(matches, cause, verdict.effects) if cause else [],
        gaps=unseen(case, used, matches.signatures),
        echoes=_count_symptoms(graph),
    )
    listed = [candidate for candidate, _ in shortlist]
    diagnosis.rejected, diagnosis.more_rejected = _rejected(matches, verdict, listed, earlier)
    _quote_the_last_errors(diagnosis, case)
    add_impact(diagnosis, case, verdict.lead)
    if suspects and suspects[0].signature.effect != "slows":
        refuted = (candidate for candidate, reason in matches.dropped.items() if reason == "refuted")
        diagnosis.timeline = timeline(case, used, min(suspect.onset for suspect in suspects))
        diagnosis.ruled_out = [wording.refuted(candidate.signature.title) for candidate in refuted]
        diagnosis.ruled_out += ruled_out(case, used, matches.signatures)
    return diagnosis


def _shortlist(suspects: Sequence[Candidate], matches: Matches) -> list[tuple[Candidate, Finding]]:
    """Returns the suspects to show. Their signatures' other possibilities come before any symptom or fallback."""
    own = [(suspect, replace(matches.finding(suspect), drain=False)) for suspect in suspects]
    possibilities = []
    for suspect, finding in own:
        for other in suspect.signature.shortlist:
            summary, check = suspect.fill(other.says), suspect.fill(other.check)
            possibility = replace(finding, layer=other.layer, owner=other.owner, summary=summary, check=check)
            possibilities.append((suspect, possibility))
    strong = 1 + sum(not (matches.graph.is_symptom(suspect) or suspect.signature.fallback) for suspect in suspects[1:])
    return [*own[:strong], *possibilities, *own[strong:]][:MAX_SUSPECTS]


def _also(verdict: Verdict, graph: CauseGraph) -> list[Candidate]:
    """Returns what is worth a mention beside the answer, less what the answer or another fault stands for."""
    answer = {verdict.cause, *verdict.suspects, *verdict.effects}
    rest = [candidate for candidate in verdict.ranked if candidate not in answer]
    covered = {b for a in rest if graph.is_fault(a) for b in graph.caused_by(a) if stands_for(a, b)}
    return [
        candidate
        for candidate in rest
        if candidate not in covered and not graph.shared_cause(candidate)
        if _is_worth_a_mention(candidate, graph.is_symptom(candidate))
    ]


def _earlier(matches: Matches) -> list[Candidate]:
    """Returns what is worth a mention from before the job or from another boot. None of it can be the cause."""
    case = matches.case
    if not case.earlier:
        return []
    earlier = match_all(replace(case, series=[], trends=[], events=case.earlier), matches.signatures)
    return [candidate for candidate in earlier if _is_worth_a_mention(candidate, candidate.signature.is_symptom)]


def _is_worth_a_mention(candidate: Candidate, is_symptom: bool) -> bool:
    """The job's state already tells how it ended, symptoms are only counted, and other tenants' errors are private."""
    if is_symptom or candidate.signature.fallback or candidate.signature.kills.unspecific:
        return False
    return candidate.is_providers or candidate.relation == "uses"


def _rejected(
    matches: Matches, verdict: Verdict, listed: Sequence[Candidate], earlier: Sequence[Candidate]
) -> tuple[list[Rejection], int]:
    """Lists the fallen candidates that are the job's own or that `also` could show. The rest may be a neighbour's."""
    rejected = {suspect: Rejected("outranked", verdict.lead) for suspect in verdict.suspects if suspect not in listed}
    rejected.update(verdict.rejected)
    rejected.update((candidate, Rejected(reason)) for candidate, reason in matches.dropped.items())
    rejected.update((candidate, Rejected("before_the_job")) for candidate in earlier)
    visible = {
        *filter(None, [verdict.cause]),
        *listed,
        *earlier,
        *(candidate for candidate in rejected if candidate.relation == "uses"),
    }
    visible.update(
        candidate
        for candidate in matches.candidates
        if _is_worth_a_mention(candidate, matches.graph.is_symptom(candidate))
    )
    return rejections(rejected, visible)


def _count_symptoms(graph: CauseGraph) -> int:
    """Counts the secondary errors in the job's own output."""
    symptoms = (symptom for symptom in graph.candidates if graph.is_symptom(symptom) and symptom.match.basis == "job")
    return sum(item.count or 0 for symptom in symptoms for item in symptom.match.evidence)


def _quote_the_last_errors(diagnosis: Diagnosis, case: Case) -> None:
    """Adds the job's last errors to a finding about its output or its end. A machine's finding gets none of them."""
    answer = [diagnosis.cause] if diagnosis.cause else diagnosis.suspects
    quoted = {(item.file, item.line) for finding in answer for item in finding.evidence}
    own = [finding for finding in answer if finding.basis == "job" or finding.part == JOB]
    for event in case.last_errors if own else ():
        finding = next(
            (finding for finding in own if any(item.name == event.name for item in finding.evidence)), own[0]
        )
        if (event.file, event.line) not in quoted and len(finding.evidence) < MOST_QUOTES:
            finding.evidence = [*finding.evidence, of_event(event)]


def _hardware(
    graph: CauseGraph, suspects: Sequence[Candidate]
) -> Literal["faulty", "suspect", "cleared", "unobserved"]:
    """Returns the state of the hardware that the case is about, whatever the cause was."""
    case = graph.case

    def counts(candidate: Candidate) -> bool:
        signature = candidate.signature
        if not (candidate.relation and candidate.is_providers and signature.hardware) or is_about_the_scheduler(
            signature
        ):
            return False
        # A doubt about a drive that the job may never have touched does not make its hardware suspect.
        untouched = candidate.relation == "may_use" and not kind(candidate.part.kind).assigned
        remote = untouched or signature.effect == "slows"
        return case.job is None or graph.is_fault(candidate) or candidate in suspects or not remote

    roles = {graph.role(candidate) for candidate in graph.candidates if counts(candidate)}
    if "fault" in roles:
        return "faulty"
    if "suspicion" in roles:
        return "suspect"
    watched = any(part.node for part in case.parts) and not any(gap.blinds for gap in case.gaps)
    return "cleared" if watched else "unobserved"
