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
    is_its_cause,
    is_persistent,
    is_still_in_its_slot,
    locations_of,
)
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Hop, iso
from harbor_slurm.model.incident import HARBOR, Incident
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.kinds import kind
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store

OLDEST = 7 * 86_400  # seconds; a job from longer ago is diagnosed if someone asks, but opens no incident
YOUNG = 900  # seconds in which other nodes' evidence may still show that a fault is not the node's own


class IncidentManager:
    """Opens, updates and withdraws incidents. Only the monitor task calls it."""

    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self._store, self._clock = store, clock

    def file_job(self, attempt: Attempt, case: Case, matches: Matches, diagnosis: Diagnosis) -> None:
        """Files the faults in an attempt's diagnosis, with the GPU-hours that they cost, and watches its suspects.

        A later diagnosis of the same attempt replaces what an earlier one counted.
        """
        incidents = self._store.incidents
        reported = {(finding.signature, finding.part) for finding in (diagnosis.cause, *diagnosis.also) if finding}
        faults = [
            candidate
            for candidate in matches.ranked
            if (candidate.signature.id, candidate.part.id) in reported and deserves_an_incident(candidate, matches)
        ]
        cause = diagnosis.cause and (diagnosis.cause.signature, diagnosis.cause.part)
        suspects = _suspects(diagnosis) if attempt.finished else {}
        if not (faults or suspects or incidents.knows(attempt)):
            return

        def keep_if_running(incident: int, _: Candidate) -> None:
            if case.job and not case.job.end:
                incidents.keep_case(incident, case, self._clock())

        with self._store.transaction():
            known = [record.incident for record in incidents.of_job(attempt.key)]
            before = {incident.id for incident in known}
            unread = {incident.id for incident in known if incident.finding.node in case.screened}
            lost: dict[int, float] = {}
            for candidate in faults:
                is_cause = (candidate.signature.id, candidate.part.id) == cause
                # No reservation covers a job. `harbor maintenance` does, unless the fault has ended the job.
                covers = (
                    _never_covered
                    if is_cause and _ended_by(candidate, attempt)
                    else self._store.maintenance.ordered_until
                )
                record = self._file(candidate, matches, keep_if_running, diagnosis.chain if is_cause else [], covers)
                if record and (is_cause or candidate.relation == "uses"):
                    hours = diagnosis.cost.gpu_hours if is_cause and diagnosis.cost else 0
                    lost[record.incident.id] = max(lost.get(record.incident.id, 0), hours)
                    if record.incident.id not in before:
                        before.add(record.incident.id)
                        lifecycle.note(self._store, record, self._clock(), HARBOR, "job-hit", f"job {attempt.id}")
            for incident, hours in lost.items():
                incidents.hit(incident, attempt, hours)
                if attempt.finished:
                    incidents.keep_case(incident, case, self._clock())
            # Where the evidence has been pruned or was not sampled, or planned work hides it, nothing was learned.
            for incident in before - lost.keys() - unread if self._is_news(attempt.end, attempt.nodes) else ():
                self._revise(incident, attempt)
            incidents.watch(attempt, suspects)

    def file_nodes(self, nodes: Sequence[str], case_of: Callable[[Sequence[str]], Case], matches: Matches) -> None:
        """Files the faults in these nodes' own evidence, and notices parts that were replaced or moved.

        `case_of` builds the case that is kept as proof of an incident that has opened or changed.
        """
        roots = [candidate for candidate in matches.roots() if deserves_an_incident(candidate, matches)]
        changed: dict[int, Candidate] = {}
        with self._store.transaction():
            replacement.notice(self._store, matches, nodes, self._clock())
            shown = set()
            for candidate in roots:
                if record := self._file(candidate, matches, changed.__setitem__, [], self._store.maintenance.covers):
                    shown.add(record.incident.id)
                    if not record.on_the_node:
                        record.on_the_node = True
                        self._store.incidents.save(record)
            self._withdraw_signs(matches, shown)
            self._notice_moves(matches, nodes)
            blind = dict(matches.case.blind_spots()).keys()
            for record in self._store.incidents.dismissed_and_not_cleared():
                if record.incident.id not in shown and set(record.incident.nodes[:1]) <= set(nodes) - blind:
                    record.cleared = True
                    self._store.incidents.save(record)
        for incident, candidate in changed.items():  # after the transaction, or uploads would wait for each case
            self._store.incidents.keep_case(incident, case_of(_nodes_of(candidate, matches)[:16]), self._clock())

    def _file(
        self,
        candidate: Candidate,
        matches: Matches,
        on_change: Callable[[int, Candidate], None],
        chain: list[Hop],
        covers: Callable[[str, float], object],
    ) -> IncidentRecord | None:
        """Opens or updates the incident of one fault. Returns None if planned work or a repair excuses the fault.

        `covers` says whether a node was under maintenance at some time. `on_change` is called if the incident is new or
        is now about something else.
        """
        store, now, nodes = self._store, self._clock(), _nodes_of(candidate, matches)
        seen = min(max(candidate.last, candidate.onset), now)
        in_service = [node for node in nodes if not covers(node, seen)]
        if nodes != in_service and len(in_service) < (
            candidate.signature.gathers.nodes if candidate.signature.gathers else 1
        ):
            return None
        finding, record = matches.finding(candidate), incident_of(store, candidate, matches, now)
        if record and seen > record.repaired_at and self._worsens(record, candidate, finding, matches):
            record.seen = max(record.seen, seen)
            record.incident.last_seen, record.incident.chain = iso(record.seen), chain or record.incident.chain
            lifecycle.note(store, record, now, HARBOR, "revised", finding.summary, [finding])
        elif record is None:
            if not self._is_news(seen, []) or seen <= store.audit.last_time(candidate.node or "", "verified"):
                return None
            incident = Incident(finding=finding, nodes=nodes, opened=iso(now), last_seen=iso(seen), fix=finding.fix)
            record = IncidentRecord(
                incident, candidate.signature.tag, seen, now, is_persistent(candidate), locations_of(candidate)
            )
            incident.chain, record.hardware = chain, hardware_of(matches.case, candidate.part.node)
            lifecycle.note(store, record, now, HARBOR, "opened", finding.summary, [finding])
        elif seen <= max(record.seen, record.repaired_at, record.replaced_at):
            if chain and not record.incident.chain and record.incident.finding.part == finding.part:
                record.incident.chain = chain
                store.incidents.save(record)
            return record
        else:
            record.seen, record.incident.last_seen = seen, iso(seen)
            known = record.hardware if record.incident.finding.node == candidate.part.node else {}
            record.hardware, record.replaced_at = known | hardware_of(matches.case, candidate.part.node), 0
            if not self._seen_again(record, candidate, finding, nodes, chain):
                store.incidents.save(record)
                return record
        self._take_over_early_signs(record, candidate)
        on_change(record.incident.id, candidate)
        return record

    def _take_over_early_signs(self, record: IncidentRecord, candidate: Candidate) -> None:
        """Merges into this incident those of its early signs, such as each GPU's heat before their fan failed."""
        store, incident = self._store, record.incident
        for sign in (
            lifecycle.live_on(store, candidate.part.node or "") if record.tag == candidate.signature.tag else ()
        ):
            if is_an_early_sign(store, sign, candidate):
                store.incidents.move_jobs(sign.incident.id, incident.id)
                incident.finding = replace(
                    incident.finding, drain=incident.finding.drain or sign.incident.finding.drain
                )
                record.locations = sorted({*record.locations, *sign.locations})
                store.incidents.save(record)
                words = f"it is a sign of incident {incident.id}: {incident.finding.summary}"
                lifecycle.withdraw(store, sign, self._clock(), words, for_good=False)

    def _worsens(self, record: IncidentRecord, candidate: Candidate, finding: Finding, matches: Matches) -> bool:
        """Takes up a deeper cause, or proof that calls for a drain, even from old readings. Returns whether it did."""
        incident, old = record.incident, record.incident.finding
        if incident.state not in ("open", "drained") or old.node != finding.node:
            return False
        if candidate.signature.tag == record.tag:
            worse = finding.drain > old.drain and old.uuid == finding.uuid
        elif is_an_early_sign(self._store, record, candidate):
            worse, finding = True, replace(finding, drain=finding.drain or old.drain)
        else:
            worse = finding.drain >= old.drain and is_its_cause(candidate, record, matches.signatures)
        if worse:
            incident.finding, incident.fix = finding, incident.fix if incident.recurrences else finding.fix
            record.tag, record.persistent = candidate.signature.tag, is_persistent(candidate)
            record.locations = sorted({*record.locations, *locations_of(candidate)})
        return worse

    def _seen_again(
        self, record: IncidentRecord, candidate: Candidate, finding: Finding, nodes: list[str], chain: list[Hop]
    ) -> bool:
        """Updates an incident whose fault shows in newer evidence. Returns whether that reopened it."""
        incident, old = record.incident, record.incident.finding
        if (
            incident.state == "dismissed"
            and record.persistent
            and not (record.cleared or _logged_since(candidate, record))
        ):
            return False
        same_fault = candidate.signature.tag == record.tag
        both_known = same_fault and old.uuid and finding.uuid
        moved = bool(both_known and old.uuid == finding.uuid and old.part != finding.part)
        another_part = bool(both_known and old.uuid != finding.uuid)
        if moved or another_part or incident.state not in ("open", "drained"):
            replaced_before = bool(record.replacement_id)
            incident.nodes, incident.chain, record.locations = nodes, chain, locations_of(candidate)
            record.persistent = is_persistent(candidate)
            lifecycle.recur(self._store, record, finding, self._clock(), moved, another_part, replaced_before)
            return True
        if same_fault and (set(locations_of(candidate)) > set(record.locations) or finding.drain > old.drain):
            incident.finding, record.locations = finding, locations_of(candidate)
            incident.fix = incident.fix if incident.recurrences else finding.fix
        if not finding.node:
            incident.nodes = sorted({*incident.nodes, *nodes})
        incident.chain = incident.chain or chain
        return False

    def _is_news(self, time: float | None, nodes: Sequence[str]) -> bool:
        """Returns whether evidence from this time is recent enough to count, and from outside planned work."""
        now = self._clock()
        oldest = max(now - OLDEST, self._store.retention.evidence_since())
        return (time or now) >= oldest and not any(self._store.maintenance.covers(node, time or now) for node in nodes)

    def _revise(self, incident: int, attempt: Attempt) -> None:
        """Takes a job off an incident, and withdraws the incident if nothing else has shown the fault."""
        store, now = self._store, self._clock()
        store.incidents.not_hit(incident, attempt)
        if record := store.incidents.get(incident):
            lifecycle.note(store, record, now, HARBOR, "revised", f"later evidence clears it of job {attempt.id}")
            if record.incident.state == "open" and not (record.on_the_node or store.incidents.jobs(incident)):
                lifecycle.withdraw(store, record, now, "the only diagnosis that showed it has been revised")

    def _withdraw_signs(self, matches: Matches, shown: set[int]) -> None:
        """Withdraws the recent incidents of single nodes that a shared part turns out to explain.

        The first node to report a dead switch cannot know that it is not alone.
        """
        store, now = self._store, self._clock()
        for candidate in matches.candidates:
            if (shared_cause := matches.shared_cause(candidate)) and candidate.signature.owner == "provider":
                record = incident_of(store, candidate, matches, now)
                if not record or record.incident.id in shown or not (node := record.incident.finding.node):
                    continue
                if record.incident.state not in ("open", "drained") or now - began(store, record) >= YOUNG:
                    continue
                if record.incident.state == "drained":
                    shared = incident_of(store, shared_cause, matches, now)
                    if not shared or shared.incident.state != "open":
                        continue  # nothing else would tell why the node is out, or when it may come back
                    shared.drained_for = sorted({*shared.drained_for, node})
                    words = f"{node} stays drained until this is repaired, in place of incident {record.incident.id}"
                    lifecycle.note(store, shared, now, HARBOR, "revised", words)
                words = f"it is a sign of something shared: {shared_cause.summary}"
                lifecycle.withdraw(store, record, now, words)

    def _notice_moves(self, matches: Matches, nodes: Sequence[str]) -> None:
        """Records where a faulty device has turned up. Its incident moves there only if the fault shows there too."""
        here = {part.device_id: part for part in matches.case.parts if part.device_id and part.node in nodes}
        for record in self._store.incidents.of_parts([], list(here)):
            finding = record.incident.finding
            part = here[finding.uuid or ""]
            if part.id != (record.moved_to or finding.part) and not is_still_in_its_slot(
                self._store, finding, self._clock()
            ):
                record.moved_to = part.id
                words = f"{finding.uuid} is now {part.device} on {part.node}"
                lifecycle.note(self._store, record, self._clock(), HARBOR, "moved", words)


def _never_covered(node: str, time: float) -> bool:
    return False


def _ended_by(cause: Candidate, attempt: Attempt) -> bool:
    return cause.signature.effect == "kills" and attempt.finished and attempt.outcome is not Outcome.COMPLETED


def _logged_since(candidate: Candidate, record: IncidentRecord) -> bool:
    """Returns whether the kernel has logged the fault again since the incident was dismissed.

    A counter keeps its value for as long as the driver is loaded, and that must not hide the next error.
    """
    dismissed = iso(record.repaired_at + candidate.clock_offset)
    return any(item.source == "kernel" and (item.at or "") > dismissed for item in candidate.match.evidence)


def _nodes_of(candidate: Candidate, matches: Matches) -> list[str]:
    if candidate.part.node:
        return [candidate.part.node]
    homes = {part.id: part.node for part in matches.case.parts}
    return sorted({node for location in candidate.member_parts if (node := homes.get(location))})


def _suspects(diagnosis: Diagnosis) -> dict[str, Finding]:
    """Returns the suspected hardware, by part. What a job printed is left out, because other users read the list."""
    suspects: dict[str, Finding] = {}
    for finding in diagnosis.suspects:
        shared = kind(finding.part.partition("/")[0]).shared
        if finding.owner == "provider" and finding.layer != "scheduler" and (finding.node or shared):
            suspect = finding.uuid or (finding.part if finding.device or shared else finding.node) or ""
            if finding.basis == "job":
                finding = replace(finding, summary=finding.title, fix="", check="", evidence=[])
            suspects.setdefault(suspect, finding)
    return suspects
