"""Sums up a week of each GPU's error codes, over jobs and boots, as one event for each code."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from harbor_slurm.cases.node_allocations import pair
from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.suppressions import Suppression
from harbor_slurm.gpus.backend import BACKENDS
from harbor_slurm.model.records import Event, Scalar
from harbor_slurm.store.store import Store

WEEK = 7 * 86_400
APART = 600  # lines closer together than this tell of one occasion
_BACKENDS = {backend.error_event: backend for backend in BACKENDS}


def gpu_error_history(store: Store, record: NodeRecord, now: float, suppressions: Sequence[Suppression]) -> list[Event]:
    times: dict[tuple[str, str, Scalar], set[float]] = defaultdict(set)
    for bundle in store.evidence.eventful(record.node, now - WEEK):
        device_ids = {part.id: part.device_id for part in bundle.parts}
        for event in NodeRecord(record.node, [replace(bundle, tables=[])]).events:
            part = record.parts.get(event.part)
            if event.name in _BACKENDS and part and device_ids.get(part.id) == part.device_id:
                if not any(suppression.excuses(record.node, event) for suppression in suppressions):
                    times[event.name, part.id, event.fields.get("code", 0)].add(event.time)
    events = []
    for (name, location, code), seen in times.items():
        bursts = 1 + sum(later - earlier > APART for earlier, later in pairwise(sorted(seen)))
        users = _users(store, record.node, location, seen) if len(seen) > 1 else set()
        only_here = sum(other[::2] == (name, code) for other in times) == 1
        fields = {"code": code, "bursts": bursts, "several_users": int(len(users) > 1), "only_here": int(only_here)}
        backend = _BACKENDS[name]
        quote = f"{backend.error_label} {code}"
        events.append(Event(location, backend.error_history, max(seen), fields, bursts, quote=quote))
    return events


def _users(store: Store, node: str, location: str, times: set[float]) -> set[str]:
    """Returns the users whose jobs had this GPU at those times."""
    users = set()
    for attempt in (stored.attempt for stored in store.attempts.on_node(node, min(times))):
        if attempt.owner not in users and any(
            (attempt.start or 0) <= time <= (attempt.end or time) + 1 for time in times
        ):
            allocations = (paired.deciding_event for paired in pair(store.evidence.hook_events(node, attempt.job_id)))
            if any(location in hook_event.gpus and hook_event.relation != "may_use" for hook_event in allocations):
                users.add(attempt.owner)
    return users
