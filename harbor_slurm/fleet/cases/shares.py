"""A node's share in a run: when it was, and what the store holds of that time. No bundle is opened for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.evidence.attempt import UNFINISHED, Attempt, Step
from harbor_slurm.evidence.sketch import sketch_of
from harbor_slurm.fleet.cases import stays
from harbor_slurm.fleet.cases.screening import Glimpse
from harbor_slurm.fleet.cases.window import LATE, NEAR, ROW_GAP, Window
from harbor_slurm.store.bundles import Entry
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.store import Store

AFTERMATH = 900  # a process is found to be unkillable minutes after its job has ended
STIRRINGS, MOMENTS = 3, 4  # sketched of each node: at each end of what stirred, and at even steps


@dataclass
class Share:
    node: str
    offset: float  # of its clock
    stay: stays.Stay | None
    window: Window
    reach: tuple[float, float]  # the time in which its bundles matter
    entries: list[Entry]


def shares_of(store: Store, attempt: Attempt, step: Step | None, failed: bool, now: float) -> list[Share]:
    others = [one for one in store.attempts.with_raw_id(attempt.raw_id) if one.start and one.start != attempt.start]
    namesakes = [(one, set(one.nodes)) for one in sorted([attempt, *others], key=lambda one: one.start or 0)]
    found = []
    for node in (step or attempt).nodes:
        offset = store.evidence.clock_offset(node)
        here = [one for one, nodes in namesakes if one.start and (one is attempt or node in nodes)]
        stay = stays.stay_of(attempt, here, stays.pair(store.evidence.marks(node, attempt.raw_id)), offset)
        offset = stays.clock_offset_in(stay, attempt, offset)
        window = _window(step or attempt, stay, offset, failed, now)
        since, until = window.reach()
        still_to_come = not step and not window.running and not (stay and stay.epilog)
        reach = since, until + (AFTERMATH if still_to_come else LATE)
        found.append(Share(node, offset, stay, window, reach, store.bundles.entries(node, *reach)))
    return found


def _window(run: Attempt | Step, stay: stays.Stay | None, offset: float, failed: bool, now: float) -> Window:
    running = run.state in UNFINISHED or not run.end
    end = now if running else (run.end or 0) + failed  # Slurm drops the fraction of the last second
    window = Window((run.start or 0) + offset, end + offset, running=running, failed=failed)
    whole = isinstance(run, Attempt)
    if stay and stay.prolog:
        window.wall_before = stay.prolog.time
        window.since = stay.prolog.time if whole else max(window.since, stay.prolog.time)
    if stay and stay.epilog:
        window.wall_after, window.epilog_called = stay.epilog.time, stay.epilog.called - 0.001
        if whole or window.until > stay.epilog.time:
            window.until, window.running = stay.epilog.time, False
    window.until = max(window.until, window.since)
    return window


def glimpses(store: Store, shares: Sequence[Share], start: float, change: float | None) -> list[Glimpse]:
    """`change`: when the job's speed did."""
    found = {share.node: _glimpse(store, share, change) for share in shares}
    for tracked in store.incidents.changed_since(start):
        if glimpse := found.get(tracked.incident.finding.node or ""):
            glimpse.troubles.add(f"incident {tracked.incident.finding.signature}")
    for node, state in NodeStates(store.db).unwell():
        if node in found:
            found[node].notes.add(state)
    return list(found.values())


def _glimpse(store: Store, share: Share, change: float | None) -> Glimpse:
    window, stay = share.window, share.stay
    entries = [one for one in share.entries if one.first <= window.until + NEAR]
    stirred = [one for one in entries if one.stirred and one.last > window.since + NEAR]
    picked = {*entries[:1], *entries[-2:], *stirred[:STIRRINGS], *stirred[-STIRRINGS:]}
    picked.update(entries[round((step + 0.5) * (len(entries) - 1) / MOMENTS)] for step in range(MOMENTS) if entries)
    picked.update([one for one in entries if change and one.first >= change + share.offset][:1])
    ordered = sorted(picked, key=lambda one: one.last)
    sketches, heard = store.bundles.sketches(ordered), ordered[-1].last if ordered else 0
    before_the_job = sum(one.last <= window.since + NEAR for one in ordered)
    if not (stay and stay.epilog) and (beat := store.heartbeats.latest(share.node, max(heard, window.since))):
        sketches, heard = [*sketches, sketch_of(beat)], beat.made
    troubles = {sign for one in sketches[before_the_job:] for sign in one.signs}
    if not (stay and stay.prolog):
        troubles.add("no Prolog")
    if not (stay and stay.epilog) and not (window.running and heard >= window.until - ROW_GAP):
        troubles.add("no Epilog" if heard >= window.until - ROW_GAP else "fell silent")
    return Glimpse(share.node, sketches, troubles, stirred_at=stirred[0].last - share.offset if stirred else heard)
