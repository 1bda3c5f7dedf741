"""Summarises each node of a wide job for node sampling, from a few of its bundles' summaries."""

from collections.abc import Sequence
from itertools import pairwise

from harbor_slurm.cases.node_sampling import NodeSummary
from harbor_slurm.cases.node_windows import NodeWindow
from harbor_slurm.cases.window import NEAR, ROW_GAP
from harbor_slurm.model.bundle_summary import summarise_bundle
from harbor_slurm.store.store import Store

CHANGES, MOMENTS = 3, 4  # summaries that are read of each node: at each end of its changes, and at even steps


def node_summaries(
    store: Store, windows: Sequence[NodeWindow], start: float, speed_changed_at: float | None
) -> list[NodeSummary]:
    """Returns a summary of each node, with its incidents since the job's `start` among its troubles."""
    by_node = {node_window.node: _summarise(store, node_window, speed_changed_at) for node_window in windows}
    for record in store.incidents.changed_since(start):
        if node_summary := by_node.get(record.incident.finding.node or ""):
            node_summary.troubles.add(f"incident {record.incident.finding.signature}")
    for node, state in store.node_states.unwell():
        if node in by_node:
            by_node[node].notes.add(state)
    return list(by_node.values())


def _summarise(store: Store, node_window: NodeWindow, speed_changed_at: float | None) -> NodeSummary:
    window, allocation = node_window.window, node_window.allocation
    entries = [entry for entry in node_window.entries if entry.first <= window.until + NEAR]
    changed = [entry for entry in entries if entry.changed and entry.last > window.since + NEAR]
    picked = {*entries[:1], *entries[-2:], *changed[:CHANGES], *changed[-CHANGES:]}
    picked.update(entries[round((step + 0.5) * (len(entries) - 1) / MOMENTS)] for step in range(MOMENTS) if entries)
    picked.update(
        [entry for entry in entries if speed_changed_at and entry.first >= speed_changed_at + node_window.offset][:1]
    )
    ordered = sorted(picked, key=lambda entry: entry.last)
    bundle_summaries, heard = store.bundles.summaries(ordered), ordered[-1].last if ordered else 0
    before_the_job = sum(entry.last <= window.since + NEAR for entry in ordered)
    heartbeat = (
        None
        if allocation and allocation.epilog
        else store.heartbeats.latest(node_window.node, max(heard, window.since))
    )
    if heartbeat and heartbeat.span()[0] <= window.until + NEAR:
        bundle_summaries, heard = [*bundle_summaries, summarise_bundle(heartbeat)], heartbeat.made
    troubles = {sign for summary in bundle_summaries[before_the_job:] for sign in summary.signs}
    if any(after.alarmed_since(before) for before, after in pairwise(bundle_summaries[max(before_the_job - 1, 0) :])):
        troubles.add("an alarm")
    if not picked.issuperset(changed):
        troubles.add("more changes than were read")
    if not (allocation and allocation.prolog):
        troubles.add("no Prolog")
    if not (allocation and allocation.epilog) and not (window.running and heard >= window.until - ROW_GAP):
        troubles.add("no Epilog" if heard >= window.until - ROW_GAP else "fell silent")
    return NodeSummary(
        node_window.node,
        bundle_summaries,
        troubles,
        changed_at=changed[0].last - node_window.offset if changed else heard,
    )
