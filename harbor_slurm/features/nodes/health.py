"""Works out what `harbor nodes` shows: each node's state, its findings and its devices."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import get_args

from msgspec.structs import replace

from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.cases.node_case import LATELY
from harbor_slurm.diagnosis import user_views
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.gaps import unseen
from harbor_slurm.engine.matches import Matches
from harbor_slurm.engine.matching import index
from harbor_slurm.features.incidents.views import unquoted, view
from harbor_slurm.model import locations
from harbor_slurm.model.case import NO_EVIDENCE, Case
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.health import Accepted, DeviceHealth, NodeHealth, State, state_of
from harbor_slurm.model.incident import LIVE
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Series
from harbor_slurm.store.store import Store

AT_ONCE = 32  # nodes in one case; more would cost memory, and a case gains its peer nodes anyway
_WORST_FIRST: tuple[State, ...] = get_args(State)


def health(
    store: Store, diagnoser: Diagnoser, nodes: Sequence[str], caller: Caller | None = None
) -> Iterator[NodeHealth]:
    """Evaluates the nodes, and yields each as the caller may see it. With no caller, it is as an admin would."""
    diagnoser.reload_site_files()
    lately = faults_under_jobs(store, diagnoser.clock())
    for first in range(0, len(nodes), AT_ONCE):
        batch = nodes[first : first + AT_ONCE]
        for node in of_batch(store, diagnoser.examine(diagnoser.case_of_nodes(batch)), batch, lately):
            _add_handling(store, node, caller, diagnoser.clock())
            yield _for_anyone(user_views.of_node(caller, node)) if caller and not caller.is_admin else node


def _for_anyone(node: NodeHealth) -> NodeHealth:
    """Removes kernel lines, which can name another user's process, and whole mount paths, which name projects."""
    node.findings, node.lately = list(map(unquoted, node.findings)), list(map(unquoted, node.lately))
    return shorten_mounts(node, [(device.part, device.name) for device in node.devices])


def of_batch(
    store: Store, matches: Matches, nodes: Sequence[str], lately: dict[str, list[Finding]], readings: bool = True
) -> list[NodeHealth]:
    """Returns the health of nodes that share one case. `lately` holds their faults that showed only under a job."""
    case, roots = matches.case, matches.roots()
    devices, gaps = devices_of(matches, readings), defaultdict(list)
    for gap in unseen(case, set(matches.paths), matches.signatures):
        gaps[gap.node].append(gap)
    blind = dict(case.blind_spots())
    results = []
    for node in nodes:
        ours = [candidate for candidate in matches.candidates if candidate.part.node == node]
        shared = dict.fromkeys(filter(None, map(matches.shared_cause, ours)))
        own = [candidate for candidate in roots if candidate.part.node == node and not matches.shared_cause(candidate)]
        own.sort(key=lambda candidate: _WORST_FIRST.index(_state(candidate, matches)))
        now = {(candidate.signature.id, candidate.part.id) for candidate in ours}
        past = [finding for finding in lately.get(node, ()) if (finding.signature, finding.part) not in now]
        silent = any(gap.name == NO_EVIDENCE for gap in gaps[node])
        states: list[State] = [
            *(_state(candidate, matches) for candidate in own),
            "unknown" if node in blind else "healthy",
        ]
        states += ["affected"] if shared else []
        states += ["suspect"] if past else []
        heard = store.evidence.last_heard(node)
        results.append(
            NodeHealth(
                node=node,
                state="unknown" if silent else min(states, key=_WORST_FIRST.index),
                heard=iso(heard) if heard else None,
                findings=[matches.finding(candidate) for candidate in (*shared, *own)],
                lately=past,
                gaps=gaps[node],
                devices=[replace(device, state="unknown") if silent else device for device in devices.get(node, ())],
                sources=case.sources.get(node, {}),
            )
        )
    return results


def _add_handling(store: Store, node: NodeHealth, caller: Caller | None, now: float) -> None:
    """Adds what people have done about a node: its incidents, accepted deviations and maintenance."""
    held = [str(device.labels["uuid"]) for device in node.devices if "uuid" in device.labels]
    own = [
        record
        for record in store.incidents.on_node(node.node)
        if record.incident.state in LIVE or record.incident.probation
    ]
    brought = [record for record in store.incidents.of_parts([], held) if record.moved_to.startswith(f"{node.node}/")]
    node.incidents = [view(store, record, caller) for record in (*own, *brought)]
    if any(record.incident.state in ("open", "drained") for record in own):
        node.state = "suspect" if node.state in ("warning", "healthy") else node.state
    node.accepted = _accepted(store, node.node, node.devices, caller)
    node.maintenance_until = iso(until) if (until := store.maintenance.under_way_until(node.node, now)) else None


def _state(candidate: Candidate, matches: Matches) -> State:
    return (
        "affected" if matches.shared_cause(candidate) else state_of(matches.role(candidate), candidate.signature.effect)
    )


def devices_of(matches: Matches, readings: bool = True) -> dict[str, list[DeviceHealth]]:
    """Returns each node's devices. Without their `readings`, this costs far less."""
    case, devices = matches.case, defaultdict(list)
    seen, read = index(case if readings else Case()), {series.part for series in case.series}
    names = {part.id: part.device or part.kind for part in case.parts}
    states: dict[str, list[State]] = defaultdict(list)
    for candidate in matches.candidates:
        for location in (
            candidate.member_parts or [candidate.part.id] if candidate.signature.owner == "provider" else ()
        ):
            states[location] += [] if candidate.signature.gathers else [_state(candidate, matches)]
    wiring = {(link.a, link.relation): link.b for link in case.links if not link.b.endswith(f"/{locations.DRIVER}")}
    blind = {gap.part for gap in case.gaps if gap.blinds}
    for part in (part for part in case.parts if part.node):
        evidence = seen[part.id]
        latest = {name: max(series.points[-1] for series in every)[1] for name, every in evidence.series.items()}
        state: State = "healthy" if part.id in read and part.id not in blind else "unknown"
        devices[part.node or ""].append(
            DeviceHealth(
                part.id,
                part.kind,
                names[part.id],
                min(states[part.id] or [state], key=_WORST_FIRST.index),
                part.attrs,
                latest,
                {name: expected.value for name, expected in evidence.expected.items()},
                _risen(evidence.series | evidence.trends),
                names.get(wiring.get((part.id, "cabled_to"), "")),
                wiring.get((part.id, "via")),
            )
        )
    return devices


def _risen(by_name: dict[str, list[Series]]) -> dict[str, float]:
    """Returns by how much each error counter has risen in its last day."""
    risen = {}
    for name, every in by_name.items():
        if every and reading(name).kind == "counter" and not reading(name).busy:
            since = max(series.points[-1][0] for series in every) - LATELY
            recent = (series.points[max(bisect_left(series.points, (since,)) - 1, 0) :] for series in every)
            steps = (step for points in recent for step in pairwise(points))
            risen[name] = sum(max(after[1] - before[1], 0) for before, after in steps)
    return risen


def faults_under_jobs(store: Store, now: float) -> dict[str, list[Finding]]:
    """Returns, by node, the unrepaired faults that the last day's jobs showed. Heat, say, shows only under load."""
    causes: dict[str, dict[tuple[str, str], Finding]] = defaultdict(dict)
    for stored in store.attempts.faulty_since(now - LATELY):
        cause = diagnosis.cause if (diagnosis := stored.decode_diagnosis()) else None
        if cause and cause.drain and cause.node and stored.state != "pending":
            if any(
                record.incident.state not in ("open", "drained")
                for record in store.incidents.of_job(stored.attempt.key)
            ):
                continue
            causes[cause.node][cause.signature, cause.part] = cause
    return {node: list(findings.values()) for node, findings in causes.items()}


def _accepted(store: Store, node: str, devices: list[DeviceHealth], caller: Caller | None) -> list[Accepted]:
    names = {device.part: device.name for device in devices}
    return [
        Accepted(
            names.get(locations.on_node(node, acceptance.location), acceptance.location),
            acceptance.name,
            acceptance.value,
            caller.name_of(acceptance.by) if caller else acceptance.by,
            iso(acceptance.at),
            acceptance.reason,
        )
        for acceptance in store.baselines.accepted(node)
    ]
