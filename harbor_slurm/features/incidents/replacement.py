"""Ends an incident whose part has left its node. A cloud node's name comes back on another machine at each power-up."""

from collections.abc import Sequence

from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.identity import are_all_new, hardware_of, is_another_machine
from harbor_slurm.features.incidents.retest import sighting
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.model.records import Part
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store

_OF_THE_GPUS = ("gpu", "driver", "nvlink")


def notice(store: Store, matches: Matches, nodes: Sequence[str], now: float) -> None:
    """A drained node's incident waits for `harbor verify`, or for a resume."""
    for node in nodes:
        for tracked in lifecycle.live_on(store, node):
            if tracked.incident.state == "verified" or tracked.replaced_at:
                continue
            parts = [part for part in matches.case.parts if part.node == node]
            hardware = hardware_of(matches.case, node)
            if is_another_machine(tracked, hardware):
                words = f"{node} is another machine now: none of its GPUs and adapters is the same"
            elif sighting(tracked, matches):
                continue  # the fault has stayed with the slot
            elif newcomer := _in_its_place(tracked, parts):
                finding, tracked.replacement_id = tracked.incident.finding, newcomer
                words = f"{finding.device}: {finding.uuid} by {newcomer}"
            elif _went_with_the_gpus(tracked, hardware):
                words = f"every GPU of {node}"
            else:
                continue
            tracked.replaced_at = max(tracked.seen, _booted(store, node, tracked.seen, now) - 1)
            lifecycle.note(store, tracked, now, HARBOR, "replaced", words)
            if tracked.incident.state == "open":
                lifecycle.close_as_replaced(store, tracked, now)


def _in_its_place(tracked: IncidentRecord, parts: Sequence[Part]) -> str:
    """A part that is merely missing may have failed for good, and one in another slot is still this node's."""
    finding = tracked.incident.finding
    if not finding.uuid or any(part.occupant == finding.uuid for part in parts):
        return ""
    return next((part.occupant for part in parts if part.id == finding.part), "")


def _went_with_the_gpus(tracked: IncidentRecord, hardware: dict[str, list[str]]) -> bool:
    before, now = tracked.hardware.get("gpu", []), hardware.get("gpu", [])
    finding = tracked.incident.finding
    theirs = finding.layer in _OF_THE_GPUS or finding.uuid in before or (finding.layer == "pcie" and not finding.device)
    return theirs and len(before) <= len(now) and are_all_new(before, now)


def _booted(store: Store, node: str, since: float, now: float) -> float:
    """When its present boot was first heard of, by the server's clock."""
    offset = store.evidence.clock_offset(node)
    bundles = store.evidence.latest(node, since + offset, now + offset, 3600)
    return min((bundle.span()[0] - offset for bundle in bundles if bundle.boot == bundles[-1].boot), default=now)
