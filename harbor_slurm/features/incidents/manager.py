"""Turns findings into incidents: one for each fault and component, however often it is seen."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents import lifecycle, replacement
from harbor_slurm.features.incidents.identity import (
    began,
    deserves_an_incident,
    hardware_of,
    incident_of,
    is_an_early_sign,
    is_standing,
    lies_deeper,
    places_of,
    still_holds,
)
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Hop, iso
from harbor_slurm.model.incident import HARBOR, Incident
from harbor_slurm.model.kinds import kind
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store

OLDEST = 7 * 86_400  # a job from longer ago is judged when someone asks, and is no news
YOUNG = 900  # seconds in which other nodes' evidence may still show that a fault is not the node's own


class IncidentManager:
    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self._store, self._clock = store, clock

    def file_job(self, attempt: Attempt, case: Case, matches: Matches, diagnosis: Diagnosis) -> None:
        """A later diagnosis of the same attempt replaces what an earlier one had counted."""
        incidents = self._store.incidents
        told = {(finding.signature, finding.part) for finding in (diagnosis.cause, *diagnosis.also) if finding}
        faults = [
            candidate
            for candidate in matches.found
            if (candidate.signature.id, candidate.part.id) in told and deserves_an_incident(candidate)
        ]
        suspects = _suspects(diagnosis) if attempt.finished else {}
        if not (faults or suspects or incidents.knows(attempt)):
            return

        def keep_if_running(incident: int, _: Candidate) -> None:
            if case.job and not case.job.end:
                incidents.keep_case(incident, case, self._clock())

        with self._store.transaction():
            known = [record.incident for record in incidents.of_job(attempt.key)]
            before, unread = (
                {incident.id for incident in known},
                {incident.id for incident in known if incident.finding.node in case.screened},
            )
            lost: dict[int, float] = {}
            for candidate in faults:
                cause = diagnosis.cause
                is_cause = cause is not None and (cause.signature, cause.part) == (
                    candidate.signature.id,
                    candidate.part.id,
                )
                # No reservation covers a job. An operator's order does, unless the fault has ended the job.
                covers = _never if is_cause and _ended_by(candidate, attempt) else self._store.maintenance.ordered_until
                tracked = self._file(candidate, matches, keep_if_running, diagnosis.chain if is_cause else [], covers)
                if tracked and (is_cause or candidate.relation == "uses"):
                    hours = diagnosis.cost.gpu_hours if is_cause and diagnosis.cost else 0
                    lost[tracked.incident.id] = max(lost.get(tracked.incident.id, 0), hours)
                    if tracked.incident.id not in before:
                        before.add(tracked.incident.id)
                        lifecycle.note(self._store, tracked, self._clock(), HARBOR, "job-hit", f"job {attempt.id}")
            for incident, hours in lost.items():
                incidents.hit(incident, attempt, hours)
                if attempt.finished:
                    incidents.keep_case(incident, case, self._clock())
            # Where the evidence has been pruned or screened, or planned work hides it, nothing was learned.
            for incident in before - lost.keys() - unread if self._is_news(attempt.end, attempt.nodes) else ():
                self._revise(incident, attempt)
            incidents.watch(attempt, suspects)

    def file_nodes(self, nodes: Sequence[str], case_of: Callable[[Sequence[str]], Case], matches: Matches) -> None:
        roots = [candidate for candidate in matches.roots() if deserves_an_incident(candidate)]
        changed: dict[int, Candidate] = {}
        with self._store.transaction():
            replacement.notice(self._store, matches, nodes, self._clock())
            shown = set()
            for candidate in roots:
                if tracked := self._file(candidate, matches, changed.__setitem__, [], self._store.maintenance.covers):
                    shown.add(tracked.incident.id)
                    if not tracked.on_the_node:
                        tracked.on_the_node = True
                        self._store.incidents.save(tracked)
            self._withdraw_signs(matches, shown)
            self._notice_moves(matches, nodes)
            blind = dict(matches.case.blind_spots()).keys()
            for tracked in self._store.incidents.dismissed_and_not_cleared():
                if tracked.incident.id not in shown and set(tracked.incident.nodes[:1]) <= set(nodes) - blind:
                    tracked.cleared = True
                    self._store.incidents.save(tracked)
        for incident, candidate in changed.items():  # a case takes too long to keep uploads waiting for
            self._store.incidents.keep_case(incident, case_of(_nodes_of(candidate, matches)[:16]), self._clock())

    def _file(
        self,
        candidate: Candidate,
        matches: Matches,
        on_change: Callable[[int, Candidate], None],
        chain: list[Hop],
        covers: Callable[[str, float], object],
    ) -> IncidentRecord | None:
        store, now, nodes = self._store, self._clock(), _nodes_of(candidate, matches)
        seen = min(max(candidate.last, candidate.onset), now)
        in_service = [node for node in nodes if not covers(node, seen)]
        if nodes != in_service and len(in_service) < (
            candidate.signature.gathers.nodes if candidate.signature.gathers else 1
        ):
            return None
        finding, tracked = candidate.finding(), incident_of(store, candidate, matches, now)
        if tracked and seen > tracked.repaired_at and self._worsens(tracked, candidate, finding, matches):
            tracked.seen = max(tracked.seen, seen)
            tracked.incident.last_seen, tracked.incident.chain = iso(tracked.seen), chain or tracked.incident.chain
            lifecycle.note(store, tracked, now, HARBOR, "revised", finding.summary, [finding])
        elif tracked is None:
            if not self._is_news(seen, []) or seen <= store.audit.last_time(candidate.node or "", "verified"):
                return None
            incident = Incident(finding=finding, nodes=nodes, opened=iso(now), last_seen=iso(seen), fix=finding.fix)
            tracked = IncidentRecord(
                incident, candidate.signature.tag, seen, now, is_standing(candidate), places_of(candidate)
            )
            incident.chain, tracked.hardware = chain, hardware_of(matches.case, candidate.part.node)
            lifecycle.note(store, tracked, now, HARBOR, "opened", finding.summary, [finding])
        elif seen <= max(tracked.seen, tracked.repaired_at, tracked.replaced_at):
            if chain and not tracked.incident.chain and tracked.incident.finding.part == finding.part:
                tracked.incident.chain = chain
                store.incidents.save(tracked)
            return tracked
        else:
            tracked.seen, tracked.incident.last_seen = seen, iso(seen)
            known = tracked.hardware if tracked.incident.finding.node == candidate.part.node else {}
            tracked.hardware, tracked.replaced_at = known | hardware_of(matches.case, candidate.part.node), 0
            if not self._seen_again(tracked, candidate, finding, nodes, chain):
                store.incidents.save(tracked)
                return tracked
        self._take_over_early_signs(tracked, candidate)
        on_change(tracked.incident.id, candidate)
        return tracked

    def _take_over_early_signs(self, tracked: IncidentRecord, candidate: Candidate) -> None:
        """Several GPUs may each have had an incident for the heat before their fan failed."""
        store, incident = self._store, tracked.incident
        for sign in (
            lifecycle.live_on(store, candidate.part.node or "") if tracked.tag == candidate.signature.tag else ()
        ):
            if is_an_early_sign(store, sign, candidate):
                store.incidents.move_jobs(sign.incident.id, incident.id)
                incident.finding = replace(
                    incident.finding, drain=incident.finding.drain or sign.incident.finding.drain
                )
                tracked.locations = sorted({*tracked.locations, *sign.places})
                store.incidents.save(tracked)
                words = f"it is a sign of incident {incident.id}: {incident.finding.summary}"
                lifecycle.withdraw(store, sign, self._clock(), words, for_good=False)

    def _worsens(self, tracked: IncidentRecord, candidate: Candidate, finding: Finding, matches: Matches) -> bool:
        """Takes up a deeper cause, or the proof that calls for a drain, even from readings that are not new."""
        incident, old = tracked.incident, tracked.incident.finding
        if incident.state not in ("open", "drained") or old.node != finding.node:
            return False
        if candidate.signature.tag == tracked.tag:
            worse = finding.drain > old.drain and old.uuid == finding.uuid
        elif is_an_early_sign(self._store, tracked, candidate):
            worse, finding = True, replace(finding, drain=finding.drain or old.drain)
        else:
            worse = finding.drain >= old.drain and lies_deeper(candidate, tracked, matches.signatures)
        if worse:
            incident.finding, incident.fix = finding, incident.fix if incident.recurrences else finding.fix
            tracked.tag, tracked.persistent = candidate.signature.tag, is_standing(candidate)
            tracked.locations = sorted({*tracked.locations, *places_of(candidate)})
        return worse

    def _seen_again(
        self, tracked: IncidentRecord, candidate: Candidate, finding: Finding, nodes: list[str], chain: list[Hop]
    ) -> bool:
        """Returns whether that changed what the incident is about."""
        incident, old = tracked.incident, tracked.incident.finding
        if (
            incident.state == "dismissed"
            and tracked.persistent
            and not (tracked.cleared or _logged_since(candidate, tracked))
        ):
            return False
        same_fault = candidate.signature.tag == tracked.tag
        both_known = same_fault and old.uuid and finding.uuid
        moved = bool(both_known and old.uuid == finding.uuid and old.part != finding.part)
        another_part = bool(both_known and old.uuid != finding.uuid)
        if moved or another_part or incident.state not in ("open", "drained"):
            replaced_before = bool(tracked.replacement_id)
            incident.nodes, incident.chain, tracked.locations = nodes, chain, places_of(candidate)
            tracked.persistent = is_standing(candidate)
            lifecycle.recur(self._store, tracked, finding, self._clock(), moved, another_part, replaced_before)
            return True
        if same_fault and (set(places_of(candidate)) > set(tracked.locations) or finding.drain > old.drain):
            incident.finding, tracked.locations = finding, places_of(candidate)
            incident.fix = incident.fix if incident.recurrences else finding.fix
        if not finding.node:
            incident.nodes = sorted({*incident.nodes, *nodes})
        incident.chain = incident.chain or chain
        return False

    def _is_news(self, time: float | None, nodes: Sequence[str]) -> bool:
        now = self._clock()
        oldest = max(now - OLDEST, self._store.retention.evidence_since())
        return (time or now) >= oldest and not any(self._store.maintenance.covers(node, time or now) for node in nodes)

    def _revise(self, incident: int, attempt: Attempt) -> None:
        store, now = self._store, self._clock()
        store.incidents.not_hit(incident, attempt)
        if tracked := store.incidents.get(incident):
            lifecycle.note(store, tracked, now, HARBOR, "revised", f"later evidence clears it of job {attempt.id}")
            if tracked.incident.state == "open" and not (tracked.on_the_node or store.incidents.jobs(incident)):
                lifecycle.withdraw(store, tracked, now, "the only diagnosis that showed it has been revised")

    def _withdraw_signs(self, matches: Matches, shown: set[int]) -> None:
        """The first node to report a dead switch cannot know that it is not alone."""
        store, now = self._store, self._clock()
        for candidate in matches.found:
            if candidate.gathered_in and candidate.signature.owner == "provider":
                tracked = incident_of(store, candidate, matches, now)
                if not tracked or tracked.incident.id in shown or not (node := tracked.incident.finding.node):
                    continue
                if tracked.incident.state not in ("open", "drained") or now - began(store, tracked) >= YOUNG:
                    continue
                if tracked.incident.state == "drained":
                    shared = incident_of(store, candidate.gathered_in, matches, now)
                    if not shared or shared.incident.state != "open":
                        continue  # nothing else would tell why the node is out, or when it may come back
                    shared.drained_for = sorted({*shared.drained_for, node})
                    words = f"{node} stays drained until this is mended, in place of incident {tracked.incident.id}"
                    lifecycle.note(store, shared, now, HARBOR, "revised", words)
                words = f"it is a sign of something shared: {candidate.gathered_in.finding().summary}"
                lifecycle.withdraw(store, tracked, now, words)

    def _notice_moves(self, matches: Matches, nodes: Sequence[str]) -> None:
        """A part's record goes with it. Its incident does so only if the fault does."""
        here = {part.occupant: part for part in matches.case.parts if part.occupant and part.node in nodes}
        for tracked in self._store.incidents.of_parts([], list(here)):
            finding = tracked.incident.finding
            part = here[finding.uuid or ""]
            if part.id != (tracked.moved_to or finding.part) and not still_holds(self._store, finding, self._clock()):
                tracked.moved_to = part.id
                words = f"{finding.uuid} is now {part.device} on {part.node}"
                lifecycle.note(self._store, tracked, self._clock(), HARBOR, "moved", words)


def _never(node: str, time: float) -> bool:
    return False


def _ended_by(cause: Candidate, attempt: Attempt) -> bool:
    return cause.signature.effect == "kills" and attempt.finished and attempt.state != "COMPLETED"


def _logged_since(candidate: Candidate, tracked: IncidentRecord) -> bool:
    """A count stands for as long as the driver is loaded, and must not hide the next error."""
    dismissed = iso(tracked.repaired_at + candidate.clock_offset)
    return any(item.source == "kernel" and (item.at or "") > dismissed for item in candidate.match.evidence)


def _nodes_of(candidate: Candidate, matches: Matches) -> list[str]:
    if candidate.part.node:
        return [candidate.part.node]
    homes = {part.id: part.node for part in matches.case.parts}
    return sorted({node for place in candidate.lifted_from if (node := homes.get(place))})


def _suspects(diagnosis: Diagnosis) -> dict[str, Finding]:
    """By part. What a job printed is left out, for others read the list."""
    found: dict[str, Finding] = {}
    for finding in diagnosis.suspects:
        shared = kind(finding.part.partition("/")[0]).shared
        if finding.owner == "provider" and finding.layer != "scheduler" and (finding.node or shared):
            suspect = finding.uuid or (finding.part if finding.device or shared else finding.node) or ""
            if finding.basis == "job":
                finding = replace(finding, summary=finding.title, fix="", check="", evidence=[])
            found.setdefault(suspect, finding)
    return found
