"""Whether a finding makes an incident, and which: by its fault and its occupant, else its place."""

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

REMEMBERED = 90 * 86_400  # a fault that returns after longer is a new incident
SILENT_AFTER = 120
EARLY_SIGN = 86_400


def deserves_an_incident(candidate: Candidate) -> bool:
    """The machine's own word proves a fault of a part that an operator can mend."""
    signature = candidate.signature
    return (
        (candidate.role, signature.owner, candidate.match.basis) == ("fault", "provider", "machine")
        and signature.hardware
        and signature.effect != "warns"
        and signature.layer != "scheduler"
        and not candidate.gathered_in
        and bool(candidate.part.node or kind(candidate.part.kind).shared)
    )


def is_standing(candidate: Candidate) -> bool:
    kinds = (
        READINGS.get(item.name)
        for item in candidate.match.evidence
        if item.name in candidate.signature.inputs or candidate.signature.gathers
    )
    return any(it and (it.kind != "counter" or it.volatile) for it in kinds)


def places_of(candidate: Candidate) -> list[str]:
    return sorted(candidate.lifted_from or [candidate.part.id])


def hardware_of(case: Case, node: str | None) -> dict[str, list[str]]:
    """A GPU that was not read has an empty UUID."""
    found: dict[str, list[str]] = {}
    for part in case.parts if node else ():
        if part.node == node and (part.kind == "gpu" or (part.kind == "nic" and part.occupant)):
            found.setdefault(part.kind, []).append(part.occupant)
    return {name: occupants for name, occupants in found.items() if any(occupants)}


def are_all_new(before: Sequence[str], now: Sequence[str]) -> bool:
    return bool(before and now) and all(now) and set(before).isdisjoint(now)


def is_another_machine(tracked: IncidentRecord, hardware: dict[str, list[str]]) -> bool:
    """A kind of part that cannot be read now, as GPUs cannot with no driver, leaves that open."""
    before = tracked.hardware
    return "gpu" in before and all(are_all_new(was, hardware.get(name, [])) for name, was in before.items())


def began(store: Store, tracked: IncidentRecord) -> float:
    """When it was opened, or last came back."""
    if not tracked.incident.recurrences:
        return epoch(tracked.incident.opened)
    history = store.audit.of_incident(tracked.incident.id)
    return max(epoch(entry.at) for entry in history if entry.action in ("opened", "reopened"))


def is_an_early_sign(store: Store, tracked: IncidentRecord, candidate: Candidate) -> bool:
    """Of a lasting fault elsewhere in its node, as heat is of a fan that takes hours to fall under its limit."""
    return (
        tracked.incident.state in ("open", "drained")
        and tracked.incident.finding.node == candidate.part.node
        and tracked.tag != candidate.signature.tag
        and any(
            (rule.tag, rule.scope, rule.during) == (tracked.tag, "node", True) for rule in candidate.signature.causes
        )
        and abs(candidate.onset - began(store, tracked)) < EARLY_SIGN
    )


def incident_of(store: Store, candidate: Candidate, matches: Matches, now: float) -> IncidentRecord | None:
    occupant, node, signatures = candidate.part.occupant, candidate.part.node, matches.signatures
    known = store.incidents.of_parts([candidate.part.id], [occupant] if occupant else [])
    known += store.incidents.on_node(node) if node else []
    known = [it for it in known if it.incident.state in LIVE or now - it.changed < REMEMBERED]
    hardware = hardware_of(matches.case, node) if known else {}
    known = [it for it in known if it.incident.finding.node != node or not is_another_machine(it, hardware)]
    known.sort(key=lambda it: (it.incident.state not in LIVE, -it.incident.id))

    def is_here(it: IncidentRecord) -> bool:
        finding = it.incident.finding
        return finding.part == candidate.part.id or (
            finding.node == node and not set(it.locations).isdisjoint(places_of(candidate))
        )

    def is_this_part(it: IncidentRecord) -> bool:
        finding = it.incident.finding
        return bool(occupant) and finding.uuid == occupant and (is_here(it) or not still_holds(store, finding, now))

    def accounts_for_it(it: IncidentRecord) -> bool:
        """Such as a dead fan for the heat, or one failure under two names."""
        finding, theirs = it.incident.finding, _causes(it, signatures)
        leads_to_it = any(
            rule.tag == candidate.signature.tag and (is_here(it) or rule.scope == "node") for rule in theirs
        )
        follows_from_it = is_here(it) and any(rule.tag == it.tag for rule in candidate.signature.causes)
        return it.incident.state in ("open", "drained") and finding.node == node and (leads_to_it or follows_from_it)

    same = [it for it in known if it.tag == candidate.signature.tag]
    own = next(chain(filter(is_this_part, same), filter(is_here, same)), None)
    if own and own.incident.state in LIVE:
        return own
    early = next((it for it in reversed(known) if is_an_early_sign(store, it, candidate)), None)
    if own and own.incident.state == "dismissed" and not own.suppressed:  # Harbor withdrew it, perhaps for a deeper one
        return next(filter(accounts_for_it, known), own)
    return own or next(filter(accounts_for_it, known), early)


def lies_deeper(candidate: Candidate, tracked: IncidentRecord, signatures: Sequence[Signature]) -> bool:
    """It is the cause of what the incident names, as a failed remap is of an ECC error."""
    return any(rule.tag == tracked.tag for rule in candidate.signature.causes) and not any(
        rule.tag == candidate.signature.tag for rule in _causes(tracked, signatures)
    )


def _causes(tracked: IncidentRecord, signatures: Sequence[Signature]) -> Sequence[Causes]:
    return next(
        (signature.causes for signature in signatures if signature.id == tracked.incident.finding.signature), []
    )


def still_holds(store: Store, finding: Finding, now: float) -> bool:
    """Whether its old place goes on reporting the same occupant: an identifier that two parts have is a blank."""
    node = finding.node or ""
    at = now + store.evidence.clock_offset(node)
    latest = [bundle for bundle in store.evidence.bundles(node, at - SILENT_AFTER, at + SILENT_AFTER) if bundle.parts][
        -1:
    ]
    return any(
        f"{node}/{part.id}" == finding.part and part.occupant == finding.uuid
        for bundle in latest
        for part in bundle.parts
    )
