"""The engine: match, tie, lift, explain, rank, assert. It names no signature and no reading."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from harbor_slurm.diagnosis.findings import Found, match_all
from harbor_slurm.diagnosis.gaps import unseen
from harbor_slurm.diagnosis.paths import Dependencies, relation
from harbor_slurm.diagnosis.result import Diagnosis, Hop
from harbor_slurm.diagnosis.signature import Signature, seconds
from harbor_slurm.evidence.case import JOB, Case
from harbor_slurm.evidence.records import Link

CLOCK_ERROR = 2.0  # Slurm counts whole seconds, and clocks in step still differ
AFTER_THE_END = 12.0  # a node's clock can be this far off before the server can tell
LOG_DISORDER = 5.0  # the messages of one failure come in any order
MAX_SUSPECTS = 3
_ROLE_ORDER = ("fault", "suspicion", "echo")


def diagnose(case: Case, signatures: Sequence[Signature]) -> Diagnosis:
    dependencies = Dependencies(case.links)
    paths = dependencies.paths(JOB) if case.job else {part.id: [] for part in case.parts}
    found = _lift(match_all(case, signatures), case, dependencies)
    for one in found:
        one.relation = relation(paths[one.part.id]) if one.part.id in paths else None

    found.sort(key=_rank)
    candidates = [one for one in found if _could_be_the_cause(one, case)]
    unexplained = _unexplained(candidates)
    cause, suspects = _assert(unexplained)
    explained = _explained_by(cause, found) if cause else []
    told = {cause, *suspects, *explained}
    return Diagnosis(
        job=case.job,
        verdict="asserted" if cause else "unconfirmed" if suspects else "clean",
        hardware=_hardware(found, case),
        cause=cause.finding() if cause else None,
        suspects=[one.finding(suspect=True) for one in suspects],
        also=[one.finding() for one in found if one not in told and _worth_telling(one)],
        chain=_chain(case, cause, paths[cause.part.id], explained) if cause else [],
        gaps=unseen(case, set(paths), signatures),
    )


def _could_be_the_cause(one: Found, case: Case) -> bool:
    signature, job = one.signature, case.job
    if one.relation is None or signature.effect == "warns":
        return False
    if job is None:
        return signature.owner == "provider"
    if signature.ending:
        return True
    if signature.needs_onset and one.match.earliest is None:
        return False
    if job.end is not None and one.earliest > job.end + AFTER_THE_END:
        return False
    if signature.explains_states and case.ended_as not in signature.explains_states:
        return False
    if job.end is not None and signature.kills_within and job.end - one.last > seconds(signature.kills_within):
        return False
    if case.failed:
        return signature.effect == "kills"
    return signature.owner == "provider" and one.role == "fault"


def _lift(found: list[Found], case: Case, dependencies: Dependencies) -> list[Found]:
    """Like findings on several nodes that depend on one shared part become one finding on that part."""
    shared = {part.id: part for part in case.parts if part.node is None}
    groups: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for one in found:
        if one.signature.lifts_to:
            for part in dependencies.paths(one.part.id):
                if part in shared and shared[part].kind == one.signature.lifts_to:
                    groups[one.signature.id, part].append(one)
    for (_, part), group in groups.items():
        if len({one.part.node for one in group}) > 1:
            first = min(group, key=lambda one: one.onset)
            evidence = [item for one in group for item in one.match.evidence]
            lifted = replace(first, part=shared[part], match=replace(first.match, evidence=evidence), lifted=True)
            found = [one for one in found if one not in group] + [lifted]
    return found


def _explains(a: Found, b: Found) -> bool:
    if a is b or (b.role == "fault" and a.role != "fault"):
        return False
    in_scope = {
        "part": a.part.id == b.part.id,
        "node": a.part.node == b.part.node,
        "job": b.relation is not None,
    }
    return any(
        causes.tag == b.signature.tag
        and in_scope[causes.scope]
        and b.onset >= a.earliest - LOG_DISORDER
        and b.earliest <= a.last + seconds(causes.within)
        for causes in a.signature.causes
    )


def _unexplained(ranked: list[Found]) -> list[Found]:
    """Of two findings that explain each other, the one that ranks first stays."""
    return [
        b
        for i, b in enumerate(ranked)
        if not any(_explains(a, b) and (j < i or not _explains(b, a)) for j, a in enumerate(ranked))
    ] or ranked[:1]


def _explained_by(cause: Found, found: list[Found]) -> list[Found]:
    story = [cause]
    for a in story:
        story += [b for b in found if b not in story and b.relation and _explains(a, b)]
    return sorted(story[1:], key=lambda one: one.onset)


def _rank(one: Found) -> tuple[int, bool, float, bool, str, str]:
    role, signature = _ROLE_ORDER.index(one.role), one.signature
    return role, signature.ending, one.onset, one.match.basis == "job", one.part.id, signature.id


def _assert(ranked: list[Found]) -> tuple[Found | None, list[Found]]:
    if not ranked or ranked[0].role != "fault":
        return None, ranked[:MAX_SUSPECTS]
    first = ranked[0]
    rivals = [
        one
        for one in ranked[1:]
        if one.role == "fault"
        and one.signature.owner != first.signature.owner
        and not one.signature.ending
        and one.earliest <= first.onset + CLOCK_ERROR
    ]
    return (None, [first, *rivals][:MAX_SUSPECTS]) if rivals else (first, [])


def _worth_telling(one: Found) -> bool:
    """How Slurm saw the end is in the job's state, and another tenant's errors are their own affair."""
    return not one.signature.ending and (one.signature.owner == "provider" or one.relation == "uses")


def _hardware(found: list[Found], case: Case) -> Literal["faulty", "suspect", "cleared", "unobserved"]:
    roles = {
        one.role
        for one in found
        if one.relation and one.signature.owner == "provider" and one.signature.layer != "scheduler"
    }
    if "fault" in roles:
        return "faulty"
    if "suspicion" in roles:
        return "suspect"
    watched = any(part.node for part in case.parts) and not any(gap.blinds for gap in case.gaps)
    return "cleared" if watched else "unobserved"


def _chain(case: Case, cause: Found, path: list[Link], explained: list[Found]) -> list[Hop]:
    parts = {part.id: part for part in case.parts}
    stops = [JOB] if case.job else []
    stops += [cause.part.node] if cause.part.node else []
    stops += [link.b for link in path if link.b not in stops]
    hops = []
    for stop in stops:
        part = parts.get(stop)
        if stop == cause.part.id or part is None:
            continue
        if case.job and stop == JOB:
            summary = f"job {case.job.id} ({case.job.name}) is {case.job.state}"
        elif case.job and part.kind == "node":
            summary = f"{part.id} is 1 of the job's {len(case.job.nodes)} node(s)"
        else:
            summary = f"by way of {part.device or part.id}"
        hops.append(Hop(stop, summary, node=part.node))
    for one in (cause, *explained):
        finding = one.finding()
        hops.append(Hop(finding.part, finding.summary, finding.at, finding.evidence, finding.node))
    return hops
