"""Ends an incident whose part has left its node.

That includes a cloud node, whose name comes back on another machine at each power-up.
"""

from collections.abc import Sequence

from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.identity import are_all_new, hardware_of, is_another_machine
from harbor_slurm.features.incidents.retest import current_match
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.model.records import Part
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store

_OF_THE_GPUS = ("gpu", "driver", "nvlink")


def notice(store: Store, matches: Matches, nodes: Sequence[str], now: float) -> None:
    """Records each replacement, and closes its incident. A drained node's waits for `harbor verify` or a resume."""
    for node in nodes:
        for record in lifecycle.live_on(store, node):
            if record.incident.state == "verified" or record.replaced_at:
                continue
            parts = [part for part in matches.case.parts if part.node == node]
            hardware = hardware_of(matches.case, node)
            if is_another_machine(record, hardware):
                words = f"{node} is another machine now: none of its GPUs and adapters is the same"
            elif current_match(record, matches):
                continue  # the fault has stayed with the slot
            elif new_device := _new_device_in_its_slot(record, parts):
                finding, record.replacement_id = record.incident.finding, new_device
                words = f"{finding.device}: {finding.uuid} by {new_device}"
            elif _went_with_the_gpus(record, hardware):
                words = f"every GPU of {node}"
            else:
                continue
            record.replaced_at = max(record.seen, _booted(store, node, record.seen, now) - 1)
            lifecycle.note(store, record, now, HARBOR, "replaced", words)
            if record.incident.state == "open":
                lifecycle.close_as_replaced(store, record, now)


def _new_device_in_its_slot(record: IncidentRecord, parts: Sequence[Part]) -> str:
    """Returns the id of the device that has replaced the faulty one, or an empty text.

    A part that is merely missing may have failed for good, and one in another slot is still this node's.
    """
    finding = record.incident.finding
    if not finding.uuid or any(part.device_id == finding.uuid for part in parts):
        return ""
    return next((part.device_id for part in parts if part.id == finding.part), "")


def _went_with_the_gpus(record: IncidentRecord, hardware: dict[str, list[str]]) -> bool:
    """Returns whether the fault was in the GPUs, and every one of them is new."""
    before, now = record.hardware.get("gpu", []), hardware.get("gpu", [])
    finding = record.incident.finding
    of_the_gpus = (
        finding.layer in _OF_THE_GPUS or finding.uuid in before or (finding.layer == "pcie" and not finding.device)
    )
    return of_the_gpus and len(before) <= len(now) and are_all_new(before, now)


def _booted(store: Store, node: str, since: float, now: float) -> float:
    """Returns when the node's present boot was first heard of, by the server's clock."""
    offset = store.evidence.clock_offset(node)
    bundles = store.evidence.latest(node, since + offset, now + offset, 3600)
    return min((bundle.span()[0] - offset for bundle in bundles if bundle.boot == bundles[-1].boot), default=now)
