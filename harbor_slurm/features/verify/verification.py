"""Decides whether a repair is proven, from a snapshot newer than the request and from any burn-in."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from harbor_slurm.cases.job_case import job_case
from harbor_slurm.config import ExpectedRule
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.causation import stands_for
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents import lifecycle, retest
from harbor_slurm.features.incidents.identity import deserves_an_incident, is_persistent
from harbor_slurm.model import job_outcome
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.heartbeat import RESTING
from harbor_slurm.model.incident import Action, Check, Outcome, State, Verification
from harbor_slurm.model.load import Measurement
from harbor_slurm.model.readings import reading
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist

QUIET_FOR = 3600  # proof enough for a part that a node's own load does not exercise
_ON_GPUS = ("gpu", "driver", "nvlink")
_BEYOND_A_BURN_IN = ("network", "storage")
_CURED_BY_ANY_REBOOT = ("gpu.lost", "driver.hung")


def case_of_the_load(store: Store, rules: Sequence[ExpectedRule], idle: Case, began: float, now: float) -> Case:
    """Builds the case of a whole burn-in, as if it were a job.

    The snapshot after it would not do: the heat is gone by then, and maintenance suppresses a logged error.
    """
    gpus, start = sum(part.kind == "gpu" and part.node in idle.sources for part in idle.parts), int(began)
    state = job_outcome.Outcome.COMPLETED.value
    load = Attempt("", "burn-in", 0, "burn-in", "", 0, state, start, start, int(now) + 1, list(idle.sources))
    load.gpus = gpus
    return job_case(store, rules, load, None, now)


@dataclass
class Verifier:
    """Holds the evidence of one verification. `asked` is the time from which readings count as fresh."""

    store: Store
    matches: Matches
    asked: float
    now: float
    burn_in: Sequence[Measurement] = ()
    load_began: float = 0
    under_load: Matches | None = None

    def verify(self, subject: str, incidents: Sequence[IncidentRecord], who: str) -> Verification:
        """Checks each incident of a node or a shared part. The worst outcome is that of the whole."""
        checks, trouble = [self._check(record) for record in incidents], self._trouble(subject, incidents)
        outcomes = {*(check.outcome for check in checks), *(outcome for outcome, _ in trouble)}
        return Verification(
            node=subject,
            at=iso(self.now),
            by=who,
            outcome="failed" if "failed" in outcomes else "unproven" if "unproven" in outcomes else "passed",
            checks=checks,
            burn_in=list(self.burn_in),
            trouble=[words for _, words in trouble],
        )

    def may_change(self, result: Verification, incidents: Sequence[IncidentRecord]) -> bool:
        """Returns whether readings that are yet to come could improve the outcome. Slow collectors lag by seconds."""
        if any(check.outcome == "failed" for check in result.checks) or any(
            measurement.problem for measurement in self.burn_in
        ):
            return False
        return bool(result.trouble) or any(retest.unread(record, self.matches, self.asked) for record in incidents)

    def _trouble(self, node: str, incidents: Sequence[IncidentRecord]) -> list[tuple[Outcome, str]]:
        """Returns what else stands in the way, such as a fault that has no incident because of maintenance."""
        since = self.load_began or self.asked
        others = [other for other in _further_faults(self.under_load, node, incidents, since) if other.last > since]
        idle = _further_faults(self.matches, node, incidents, since)
        others += [candidate for candidate in idle if is_persistent(candidate) or candidate.last > since]
        summaries = {(other.signature.id, other.part.id): other.summary for other in others}
        problems: list[tuple[Outcome, str]] = [("failed", summary) for summary in summaries.values()]
        if self._owes_a_burn_in(node):
            problems.append(
                ("unproven", "it failed its last burn-in, which only another can undo: run it with --burn-in")
            )
        problems += [
            (
                "failed",
                f"{measurement.test}{f' on {measurement.device}' if measurement.device else ''}: {measurement.problem}",
            )
            for measurement in self.burn_in
            if measurement.problem
        ]
        names = {part.id: part.device or part.id for part in self.matches.case.parts}
        for blind, gap in self.matches.case.blind_spots():
            if blind == node and gap.reason != RESTING:  # it was read as its job ended
                problems.append(("unproven", f"{names.get(gap.part, node)}: {gap.reason}"))
        return problems

    def _owes_a_burn_in(self, node: str) -> bool:
        """Returns whether the node failed its last burn-in, and this verification has none."""
        audit, owes = self.store.audit, False
        for verification in audit.verifications(node, audit.last_time(node, "resumed"), self.now):
            if verification.burn_in and verification.outcome != "unproven":
                owes = verification.outcome == "failed"
        return owes and not self.burn_in

    def _check(self, record: IncidentRecord) -> Check:
        finding = record.incident.finding
        part = next((part for part in self.matches.case.parts if part.id == finding.part), None)
        new_device = part.device_id if part and finding.uuid and part.device_id not in ("", finding.uuid) else None
        still_in_the_node = any(
            (part.node, part.device_id) == (finding.node, finding.uuid) for part in self.matches.case.parts
        )
        replaced = new_device is not None and not still_in_the_node  # in another slot, it is still this node's
        outcome, why = self._outcome(record, replaced, gone=part is None and bool(finding.uuid))
        if outcome == "passed" and (waiting := lifecycle.awaiting_resume(self.store, record)):
            why += f"; what was drained for it may come back: harbor resume {hostlist.compress(waiting)}"
        readings = retest.before_and_after(record, self.matches, self.asked)
        return Check(record.incident.id, finding, outcome, why, readings, new_device or record.replacement_id or None)

    def _outcome(self, record: IncidentRecord, replaced: bool, gone: bool) -> tuple[Outcome, str]:
        """Returns the outcome for one incident, and the reason. The first rule that applies decides."""
        matches, finding = self.matches, record.incident.finding
        for match in (retest.current_match(record, other) for other in (matches, self.under_load) if other):
            if match and match.last > (self.load_began or self.asked):
                return "failed", match.summary
        if self.load_began and record.seen > self.load_began:
            return "failed", "it came back under load"
        if gone:
            return "unproven", f"{finding.device} is not in the node"
        if missing := retest.unread(record, matches, self.asked):
            return "unproven", f"the snapshot has no reading of: {reading(missing[0]).label}"
        on_a_gpu = bool(finding.node) and (
            finding.layer in _ON_GPUS
            or any(part.kind == "gpu" and part.id in record.locations for part in matches.case.parts)
        )
        crashed = on_a_gpu and any(
            item.source == "kernel" or item.name in _CURED_BY_ANY_REBOOT for item in finding.evidence
        )
        decisive, well = retest.decisive(record, matches), retest.reads_well(record, matches, self.asked)
        if well and (replaced or not crashed):
            return "passed", "the new part reads as its peers do" if replaced else "it reads as it should"
        if replaced and not decisive:
            return "passed", "the part has been replaced, and the new one shows no fault beside its peers"
        load_can_prove = bool(finding.node) and finding.layer not in _BEYOND_A_BURN_IN
        time_can_prove = not on_a_gpu and (finding.layer, finding.effect) != ("host", "slows")
        loaded = any(measurement.loads_gpus or not on_a_gpu for measurement in self.burn_in)
        if (
            load_can_prove
            and loaded
            and not any(measurement.problem for measurement in self.burn_in)
            and (on_a_gpu or not decisive)
        ):
            return "passed", "it did not come back under load"
        if record.incident.state == "verified":
            return "passed", "it passed before, and has not come back"
        if well:
            return "unproven", "it answers again, as it would after any reset" + self._hint(load_can_prove, False)
        if decisive:
            words = "it does not read as it should, though an idle part may not"
            return "unproven", words + self._hint(load_can_prove and on_a_gpu, False)
        if time_can_prove and self._was_quiet(record):
            return "passed", "it has not come back in an hour, with no reboot"
        counted = [
            result
            for result in retest.before_and_after(record, matches, self.asked)
            if reading(result.name).kind == "counter"
        ]
        zeroed = any(result.after == 0 and result.before for result in counted)
        why = "a counter that was merely zeroed proves nothing" if zeroed else "an idle part cannot show this fault"
        return "unproven", why + self._hint(load_can_prove, time_can_prove)

    def _hint(self, load_can_prove: bool, time_can_prove: bool) -> str:
        """Returns the end of a sentence that says how an unproven repair could be proven."""
        ways = ["run it with --burn-in"] * (load_can_prove and not self.burn_in)
        ways += ["wait until it has been quiet an hour, outside maintenance"] * time_can_prove
        return "; the burn-in did not prove it" * bool(self.burn_in) + (": " + ", or ".join(ways) if ways else "")

    def _was_quiet(self, record: IncidentRecord) -> bool:
        """Returns whether the node has gone an hour without the fault, a reboot or maintenance."""
        since, node = self.now - QUIET_FOR, record.incident.nodes[0]
        if any(until > since for _, until in self.store.maintenance.times_of(node)):
            return False  # errors from that time were not counted
        at = since + self.store.evidence.clock_offset(node)
        bundles = [
            bundle for bundle in self.store.evidence.bundles(node, at - QUIET_FOR, at + 2 * QUIET_FOR) if bundle.parts
        ]
        return record.seen < since and any(bundle.made <= at and bundle.boot == bundles[-1].boot for bundle in bundles)


def _further_faults(
    matches: Matches | None, node: str, incidents: Sequence[IncidentRecord], since: float
) -> list[Candidate]:
    """Returns the node's other faults that call for a drain. An old cause must not hide what it left broken."""
    if matches is None:
        return []
    known = [retest.current_match(record, matches) for record in incidents]
    faults = [
        candidate
        for candidate in matches.candidates
        if candidate.part.node == node and deserves_an_incident(candidate, matches)
    ]
    faults = [candidate for candidate in faults if candidate in known or matches.finding(candidate).drain]
    present = [candidate for candidate in faults if candidate.last > since]
    return [
        candidate
        for candidate in faults
        if candidate not in known and not any(stands_for(cause, candidate) for cause in present)
    ]


def save(store: Store, verification: Verification, now: float) -> None:
    """Records a verification. A node's incidents pass together or not at all."""
    node, who, passed = verification.node, verification.by, verification.outcome == "passed"
    action: Action = "verified" if passed else "verification-failed"
    with store.transaction():
        store.audit.add_verification(now, verification)
        bad = sum(bool(measurement.problem) for measurement in verification.burn_in)
        load = f"{len(verification.burn_in)} results, {bad} bad"
        for check in verification.checks:
            record = lifecycle.find(store, check.incident)
            if verification.burn_in:
                lifecycle.note(store, record, now, who, "burn-in", load)
            if check.replaced_by and check.replaced_by != record.replacement_id:
                record.replacement_id = check.replaced_by
                words = f"{check.finding.device}: {check.finding.uuid} by {check.replaced_by}"
                lifecycle.note(store, record, now, who, "replaced", words)
            words = "; ".join([check.why, *verification.trouble])
            if passed:
                record.repaired_at, record.suppressed, record.repaired = now, True, True
                waiting = lifecycle.awaiting_resume(store, record)
                for drained in waiting:
                    store.audit.add_verification(now, replace(verification, node=drained))
                state: State = "verified" if check.finding.node or waiting else "closed"
                lifecycle.note(store, record, now, who, "verified", words, state=state)
            else:
                undone = verification.outcome == "failed" and record.incident.state == "verified"
                back: State | None = None if not undone else "drained" if record.was_drained else "open"
                lifecycle.note(store, record, now, who, "verification-failed", words, [check.finding], back)
        if not verification.checks:
            if verification.burn_in:
                store.audit.add(now, who, "burn-in", load, node=node)
            store.audit.add(now, who, action, "; ".join(verification.trouble) or "it shows no fault", node=node)
