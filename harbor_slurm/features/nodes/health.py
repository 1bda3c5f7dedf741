"""What `harbor nodes` shows: each node's state, its findings and its devices."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import get_args

from msgspec.structs import replace

from harbor_slurm.auth.access import Caller, user_name
from harbor_slurm.cases.mount_names import discreet
from harbor_slurm.cases.node_case import LATELY
from harbor_slurm.diagnosis import user_views
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.gaps import unseen
from harbor_slurm.engine.matches import Matches
from harbor_slurm.engine.matching import Candidate, index
from harbor_slurm.features.incidents.views import unquoted, view
from harbor_slurm.model import locations
from harbor_slurm.model.case import NO_EVIDENCE, Case
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.health import Accepted, DeviceHealth, NodeHealth, State, state_of
from harbor_slurm.model.incident import LIVE
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Series
from harbor_slurm.store.store import Store

AT_ONCE = 32  # nodes in one case; more would cost memory, and their neighbours are heard as witnesses anyway
_WORST_FIRST: tuple[State, ...] = get_args(State)


def health(
    store: Store, diagnoser: Diagnoser, nodes: Sequence[str], caller: Caller | None = None
) -> Iterator[NodeHealth]:
    diagnoser.follow_the_sites_files()
    lately = faults_under_jobs(store, diagnoser.clock())
    for first in range(0, len(nodes), AT_ONCE):
        batch = nodes[first : first + AT_ONCE]
        for one in of_batch(store, diagnoser.examine(diagnoser.nodes(batch)), batch, lately):
            _add_handling(store, one, caller, diagnoser.clock())
            yield _for_anyone(user_views.of_node(caller, one)) if caller and not caller.is_admin else one


def _for_anyone(node: NodeHealth) -> NodeHealth:
    """A kernel line can name another user's process, and a mount their project."""
    node.findings, node.lately = list(map(unquoted, node.findings)), list(map(unquoted, node.lately))
    return discreet(node, [(device.part, device.name) for device in node.devices])


def of_batch(
    store: Store, matches: Matches, nodes: Sequence[str], lately: dict[str, list[Finding]], readings: bool = True
) -> list[NodeHealth]:
    case, roots = matches.case, matches.roots()
    devices, gaps = devices_of(matches, readings), defaultdict(list)
    for gap in unseen(case, set(matches.paths), matches.signatures):
        gaps[gap.node].append(gap)
    blind = dict(case.blind_spots())
    answers = []
    for node in nodes:
        ours = [one for one in matches.found if one.part.node == node]
        shared = {one.gathered_in: None for one in ours if one.gathered_in}
        own = [one for one in roots if one.part.node == node and not one.gathered_in]
        own.sort(key=lambda one: _WORST_FIRST.index(_state(one)))
        now = {(one.signature.id, one.part.id) for one in ours}
        past = [one for one in lately.get(node, ()) if (one.signature, one.part) not in now]
        silent = any(gap.name == NO_EVIDENCE for gap in gaps[node])
        states: list[State] = [*map(_state, own), "unknown" if node in blind else "healthy"]
        states += ["affected"] if shared else []
        states += ["suspect"] if past else []
        heard = store.evidence.last_heard(node)
        answers.append(
            NodeHealth(
                node=node,
                state="unknown" if silent else min(states, key=_WORST_FIRST.index),
                heard=iso(heard) if heard else None,
                findings=[one.finding() for one in (*shared, *own)],
                lately=past,
                gaps=gaps[node],
                devices=[replace(one, state="unknown") if silent else one for one in devices.get(node, ())],
                sources=case.sources.get(node, {}),
                accepted=_accepted(store, node, devices.get(node, [])),
            )
        )
    return answers


def _add_handling(store: Store, node: NodeHealth, caller: Caller | None, now: float) -> None:
    held = [str(device.labels["uuid"]) for device in node.devices if "uuid" in device.labels]
    own = [one for one in store.incidents.on_node(node.node) if one.incident.state in LIVE or one.incident.probation]
    brought = [one for one in store.incidents.of_parts([], held) if one.moved_to.startswith(f"{node.node}/")]
    node.incidents = [view(store, one, caller) for one in (*own, *brought)]
    if any(one.incident.state in ("open", "drained") for one in own):
        node.state = "suspect" if node.state in ("warning", "healthy") else node.state
    node.maintenance_until = iso(until) if (until := store.maintenance.under_way_until(node.node, now)) else None


def _state(one: Candidate) -> State:
    return "affected" if one.gathered_in else state_of(one.role, one.signature.effect)


def devices_of(matches: Matches, readings: bool = True) -> dict[str, list[DeviceHealth]]:
    """Their states cost little without their readings."""
    case, found = matches.case, defaultdict(list)
    seen, read = index(case if readings else Case()), {series.part for series in case.series}
    names = {part.id: part.device or part.kind for part in case.parts}
    states: dict[str, list[State]] = defaultdict(list)
    for one in matches.found:
        for place in one.lifted_from or [one.part.id] if one.signature.owner == "provider" else ():
            states[place] += [] if one.signature.gathers else [_state(one)]
    wiring = {(link.a, link.relation): link.b for link in case.links if not link.b.endswith(f"/{locations.DRIVER}")}
    blind = {gap.part for gap in case.gaps if gap.blinds}
    for part in (part for part in case.parts if part.node):
        evidence = seen[part.id]
        latest = {name: max(one.points[-1] for one in every)[1] for name, every in evidence.series.items()}
        state: State = "healthy" if part.id in read and part.id not in blind else "unknown"
        found[part.node or ""].append(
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
    return found


def _risen(by_name: dict[str, list[Series]]) -> dict[str, float]:
    risen = {}
    for name, every in by_name.items():
        if every and reading(name).kind == "counter" and not reading(name).busy:
            since = max(one.points[-1][0] for one in every) - LATELY
            recent = (one.points[max(bisect_left(one.points, (since,)) - 1, 0) :] for one in every)
            steps = (step for points in recent for step in pairwise(points))
            risen[name] = sum(max(after[1] - before[1], 0) for before, after in steps)
    return risen


def faults_under_jobs(store: Store, now: float) -> dict[str, list[Finding]]:
    """Heat, or a link's speed, shows only under load."""
    found: dict[str, dict[tuple[str, str], Finding]] = defaultdict(dict)
    for stored in store.attempts.faulty_since(now - LATELY):
        cause = told.cause if (told := stored.told()) else None
        if cause and cause.drain and cause.node and stored.judged_by:
            if any(
                one.incident.state not in ("open", "drained")
                for one in store.incidents.of_job(stored.attempt.raw_id, stored.attempt.start or 0)
            ):
                continue
            found[cause.node][cause.signature, cause.part] = cause
    return {node: list(findings.values()) for node, findings in found.items()}


def _accepted(store: Store, node: str, devices: list[DeviceHealth]) -> list[Accepted]:
    names = {device.part: device.name for device in devices}
    return [
        Accepted(
            names.get(locations.on_node(node, one.place), one.place),
            one.name,
            one.value,
            user_name(one.uid),
            iso(one.at),
            one.reason,
        )
        for one in store.baselines.accepted(node)
    ]
