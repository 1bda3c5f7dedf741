"""What screening is shown of each node of a wide job: a few sketches, and its troubles."""

from collections.abc import Sequence
from itertools import pairwise

from harbor_slurm.cases.node_sampling import NodeSummary
from harbor_slurm.cases.node_windows import NodeWindow
from harbor_slurm.cases.window import NEAR, ROW_GAP
from harbor_slurm.model.bundle_summary import summarise_bundle
from harbor_slurm.store.store import Store

STIRRINGS, MOMENTS = 3, 4  # sketched of each node: at each end of what stirred, and at even steps


def node_summaries(store: Store, shares: Sequence[NodeWindow], start: float, change: float | None) -> list[NodeSummary]:
    """`change`: when the job's speed did."""
    found = {share.node: _glimpse(store, share, change) for share in shares}
    for tracked in store.incidents.changed_since(start):
        if node_summary := found.get(tracked.incident.finding.node or ""):
            node_summary.troubles.add(f"incident {tracked.incident.finding.signature}")
    for node, state in store.node_states.unwell():
        if node in found:
            found[node].notes.add(state)
    return list(found.values())


def _glimpse(store: Store, share: NodeWindow, change: float | None) -> NodeSummary:
    window, stay = share.window, share.stay
    entries = [entry for entry in share.entries if entry.first <= window.until + NEAR]
    stirred = [entry for entry in entries if entry.changed and entry.last > window.since + NEAR]
    picked = {*entries[:1], *entries[-2:], *stirred[:STIRRINGS], *stirred[-STIRRINGS:]}
    picked.update(entries[round((step + 0.5) * (len(entries) - 1) / MOMENTS)] for step in range(MOMENTS) if entries)
    picked.update([entry for entry in entries if change and entry.first >= change + share.offset][:1])
    ordered = sorted(picked, key=lambda entry: entry.last)
    bundle_summaries, heard = store.bundles.summaries(ordered), ordered[-1].last if ordered else 0
    before_the_job = sum(entry.last <= window.since + NEAR for entry in ordered)
    beat = None if stay and stay.epilog else store.heartbeats.latest(share.node, max(heard, window.since))
    if beat and beat.span()[0] <= window.until + NEAR:
        bundle_summaries, heard = [*bundle_summaries, summarise_bundle(beat)], beat.made
    troubles = {sign for summary in bundle_summaries[before_the_job:] for sign in summary.signs}
    if any(after.alarmed_since(before) for before, after in pairwise(bundle_summaries[max(before_the_job - 1, 0) :])):
        troubles.add("an alarm")
    if not picked.issuperset(stirred):
        troubles.add("more changes than were read")
    if not (stay and stay.prolog):
        troubles.add("no Prolog")
    if not (stay and stay.epilog) and not (window.running and heard >= window.until - ROW_GAP):
        troubles.add("no Epilog" if heard >= window.until - ROW_GAP else "fell silent")
    return NodeSummary(
        share.node, bundle_summaries, troubles, stirred_at=stirred[0].last - share.offset if stirred else heard
    )
