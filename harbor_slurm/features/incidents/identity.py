"""Decides whether a finding deserves an incident, and which existing incident it belongs to."""

from collections.abc import Sequence
from itertools import chain

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.matches import Matches
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Finding, epoch
from harbor_slurm.model.incident import LIVE
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.signature import Causes, Signature
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store

RECURS_WITHIN = 90 * 86_400  # seconds; a fault that returns after longer is a new incident
SILENT_AFTER = 120  # seconds
EARLY_SIGN = 86_400  # seconds by which a sign may come before the fault that explains it


def deserves_an_incident(candidate: Candidate, matches: Matches) -> bool:
    """Returns whether the machine's own evidence proves a fault in a part that an operator can repair."""
    signature = candidate.signature
    return (
        (matches.role(candidate), signature.owner, candidate.match.basis) == ("fault", "provider", "machine")
        and signature.hardware
        and signature.effect != "warns"
        and signature.layer != "scheduler"
        and not matches.shared_cause(candidate)
        and bool(candidate.part.node or kind(candidate.part.kind).shared)
    )


def is_persistent(candidate: Candidate) -> bool:
    """Returns whether the fault shows for as long as it lasts, as a narrow link does and a logged error does not."""
    readings = (
        READINGS.get(item.name)
        for item in candidate.match.evidence
        if item.name in candidate.signature.inputs or candidate.signature.gathers
    )
    return any(reading and (reading.kind != "counter" or reading.volatile) for reading in readings)


def locations_of(candidate: Candidate) -> list[str]:
    """Returns the slots of the devices that showed the finding."""
    return sorted(candidate.member_parts or [candidate.part.id])


def hardware_of(case: Case, node: str | None) -> dict[str, list[str]]:
    """Returns the ids of a node's GPUs and adapters, by kind. A GPU that was not read has an empty id."""
    hardware: dict[str, list[str]] = {}
    for part in case.parts if node else ():
        if part.node == node and (part.kind == "gpu" or (part.kind == "nic" and part.device_id)):
            hardware.setdefault(part.kind, []).append(part.device_id)
    return {name: device_ids for name, device_ids in hardware.items() if any(device_ids)}


def are_all_new(before: Sequence[str], now: Sequence[str]) -> bool:
    """Returns whether every device now has a known id, and none was there before."""
    return bool(before and now) and all(now) and set(before).isdisjoint(now)


def is_another_machine(record: IncidentRecord, hardware: dict[str, list[str]]) -> bool:
    """Returns whether all of the node's hardware has changed since the incident last saw it.

    The answer is no while some kind of part cannot be read, as GPUs cannot with no driver.
    """
    before = record.hardware
    return "gpu" in before and all(are_all_new(was, hardware.get(name, [])) for name, was in before.items())


def began(store: Store, record: IncidentRecord) -> float:
    """Returns when the incident was opened, or last came back."""
    if not record.incident.recurrences:
        return epoch(record.incident.opened)
    history = store.audit.of_incident(record.incident.id)
    return max(epoch(entry.at) for entry in history if entry.action in ("opened", "reopened"))


def is_an_early_sign(store: Store, record: IncidentRecord, candidate: Candidate) -> bool:
    """Returns whether the incident was an early sign of this lasting fault elsewhere in its node.

    For example, a GPU's heat shows hours before its failing fan falls under the limit.
    """
    return (
        record.incident.state in ("open", "drained")
        and record.incident.finding.node == candidate.part.node
        and record.tag != candidate.signature.tag
        and any(
            (rule.tag, rule.scope, rule.during) == (record.tag, "node", True) for rule in candidate.signature.causes
        )
        and abs(candidate.onset - began(store, record)) < EARLY_SIGN
    )


def incident_of(store: Store, candidate: Candidate, matches: Matches, now: float) -> IncidentRecord | None:
    """Returns the incident that this finding belongs to, if there is one.

    That is the same fault in the same device or else the same slot, or failing that a fault which explains it.
    """
    device_id, node, signatures = candidate.part.device_id, candidate.part.node, matches.signatures
    known = store.incidents.of_parts([candidate.part.id], [device_id] if device_id else [])
    known += store.incidents.on_node(node) if node else []
    known = [record for record in known if record.incident.state in LIVE or now - record.changed < RECURS_WITHIN]
    hardware = hardware_of(matches.case, node) if known else {}
    known = [
        record for record in known if record.incident.finding.node != node or not is_another_machine(record, hardware)
    ]
    known.sort(key=lambda record: (record.incident.state not in LIVE, -record.incident.id))

    def is_here(record: IncidentRecord) -> bool:
        finding = record.incident.finding
        return finding.part == candidate.part.id or (
            finding.node == node and not set(record.locations).isdisjoint(locations_of(candidate))
        )

    def is_this_part(record: IncidentRecord) -> bool:
        finding = record.incident.finding
        return (
            bool(device_id)
            and finding.uuid == device_id
            and (is_here(record) or not is_still_in_its_slot(store, finding, now))
        )

    def accounts_for_it(record: IncidentRecord) -> bool:
        """Returns whether they are cause and effect, as a dead fan and heat are, or one failure under two names."""
        finding, its_causes = record.incident.finding, _causes(record, signatures)
        leads_to_it = any(
            rule.tag == candidate.signature.tag and (is_here(record) or rule.scope == "node") for rule in its_causes
        )
        follows_from_it = is_here(record) and any(rule.tag == record.tag for rule in candidate.signature.causes)
        return (
            record.incident.state in ("open", "drained") and finding.node == node and (leads_to_it or follows_from_it)
        )

    same = [record for record in known if record.tag == candidate.signature.tag]
    own = next(chain(filter(is_this_part, same), filter(is_here, same)), None)
    if own and own.incident.state in LIVE:
        return own
    early = next((record for record in reversed(known) if is_an_early_sign(store, record, candidate)), None)
    if own and own.incident.state == "dismissed" and not own.suppressed:  # withdrawn, perhaps for a deeper cause
        return next(filter(accounts_for_it, known), own)
    return own or next(filter(accounts_for_it, known), early)


def is_its_cause(candidate: Candidate, record: IncidentRecord, signatures: Sequence[Signature]) -> bool:
    """Returns whether the finding causes the fault that the incident names, as a failed remap does an ECC error."""
    return any(rule.tag == record.tag for rule in candidate.signature.causes) and not any(
        rule.tag == candidate.signature.tag for rule in _causes(record, signatures)
    )


def _causes(record: IncidentRecord, signatures: Sequence[Signature]) -> Sequence[Causes]:
    return next((signature.causes for signature in signatures if signature.id == record.incident.finding.signature), [])


def is_still_in_its_slot(store: Store, finding: Finding, now: float) -> bool:
    """Returns whether the finding's slot still reports the same device id.

    If it does and another slot reports that id too, the id is a placeholder and no part has moved.
    """
    node = finding.node or ""
    at = now + store.evidence.clock_offset(node)
    latest = [bundle for bundle in store.evidence.bundles(node, at - SILENT_AFTER, at + SILENT_AFTER) if bundle.parts][
        -1:
    ]
    return any(
        f"{node}/{part.id}" == finding.part and part.device_id == finding.uuid
        for bundle in latest
        for part in bundle.parts
    )
