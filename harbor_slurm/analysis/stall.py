"""Whether a job that holds its GPUs has stopped making progress, and which of its nodes stopped first."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from harbor_slurm.analysis.gpu_activity import columns
from harbor_slurm.model.case import JOB, Case, Stall
from harbor_slurm.model.leading import Cadence
from harbor_slurm.model.records import Point

LEAST_SILENCE = 75  # seconds, where the GPUs bear it out
UNWATCHED_SILENCE, BUSY_SILENCE = 600, 1800  # where they cannot be seen; where they draw as much as ever
IDLE_SILENCE = 120  # where none spins, so that nothing shows a rank waiting
WITHOUT_LINES = 150
LEAST_LINES = 4
FALLEN = 0.6  # of a GPU's working power; one that spins in a collective draws about a quarter
SPINNING, STOPPED = 90, 5  # utilization
MOVING = 2e6  # bytes a second, of a checkpoint or of data
UNREAD = 90
APART = 4  # seconds, for one node to have stopped before the next
_TRAFFIC = ("storage.read_bytes", "net.sent_bytes")
_WRITING = "storage.write_bytes"


@dataclass
class _Node:
    """What the GPUs of one node, or one GPU, did at the end of the job."""

    working: float  # a GPU's power while the job worked
    fell: tuple[float, float] | None  # its power fell for good between these times
    spins: bool
    idles: bool  # at least one of its GPUs does


def stall(case: Case, cadence: Cadence | None, now: float, between_steps: bool, suspended: float = 0) -> Stall | None:
    """Returns the job's stall, or None if it is still working or may be.

    `now` is the job's end, if it has one. `between_steps` says that it has launched steps, and none is running.
    `suspended` is for how many seconds of its silence the scheduler may have held it.
    """
    nodes = _nodes(case)
    fallen = {name: node.fell for name, node in nodes.items() if node.fell}
    all_fell = bool(nodes) and len(fallen) == len(nodes)
    if between_steps or _processes_have_left(case):
        return None
    if cadence and cadence.lines >= LEAST_LINES:
        since, until = cadence.advanced, min(cadence.looked, now)
        stopped = all_fell or any(node.idles and node.fell for node in nodes.values())
        if any(node.spins for node in nodes.values()):
            least = LEAST_SILENCE if stopped else BUSY_SILENCE
        elif cadence.finished or cadence.wrote > (since + until) / 2:
            return None  # it has gone on to other work
        else:
            least = IDLE_SILENCE if stopped else UNWATCHED_SILENCE
        if until - since - suspended < max(least, 5 * cadence.usual, 2 * cadence.longest_pause):
            return None
        began = (since, since + 2 * cadence.usual)
    elif all_fell and any(node.spins for node in nodes.values()):  # with none spinning, it is merely idle
        began, until = min(fallen.values()), now
        if now - max(fell[1] for fell in fallen.values()) - suspended < WITHOUT_LINES:
            return None
    else:
        return None
    if _moves_data(case, (began[1] + until) / 2):
        return None
    return Stall(began, until, *_first(nodes, of_all=not case.screened), suspended)


def _nodes(case: Case) -> dict[str, _Node]:
    homes, load = {part.id: part.node or "" for part in case.parts}, columns(case, "gpu.utilization")
    by_node: dict[str, list[_Node]] = defaultdict(list)
    powers = columns(case, "gpu.power")
    newest = max((points[-1][0] for points in powers.values()), default=0)
    for part, power in powers.items():
        if (last_read := power[-1][0]) < newest - UNREAD and part in load:  # it is lost, or its node is
            power, load[part] = [*power, (last_read + UNREAD, 0)], [*load[part], (last_read + UNREAD, 0)]
        if any(value > STOPPED for _, value in load.get(part, ())):  # a GPU that was never used tells nothing
            working = sorted(watts for _, watts in power)[-1 - len(power) // 50]
            last = load[part][-1][1]
            by_node[homes[part]].append(
                _Node(working, _fell(power, FALLEN * working), last >= SPINNING, last <= STOPPED)
            )
    return {
        name: _Node(
            median(gpu.working for gpu in gpus),
            min(filter(None, (gpu.fell for gpu in gpus))) if all(gpu.fell for gpu in gpus) else None,
            any(gpu.spins for gpu in gpus),
            any(gpu.idles for gpu in gpus),
        )
        for name, gpus in by_node.items()
    }


def _fell(power: list[Point], limit: float) -> tuple[float, float] | None:
    """Returns the times between which the power fell below the limit for good."""
    last_high = max(i for i, (_, watts) in enumerate(power) if watts >= limit)
    return (power[last_high][0], power[last_high + 1][0]) if last_high + 1 < len(power) else None


def _first(nodes: dict[str, _Node], of_all: bool) -> tuple[str | None, str]:
    """Returns the node that stopped first, and what it did. The rest spin while they wait for it."""
    idle = [name for name, node in nodes.items() if node.idles]
    if len(idle) == 1 and any(node.spins for node in nodes.values()):
        return idle[0], "went idle while the job's other GPUs spin"
    order = sorted((node.fell, name) for name, node in nodes.items() if node.fell)
    if of_all and len(order) == len(nodes) > 1 and order[0][0][1] + APART <= min(fell[1] for fell, _ in order[1:]):
        if order[0][0][1] <= min(fell[0] for fell, _ in order[1:]) + APART:
            return order[0][1], "stopped working before the others"
    return None, ""


def _processes_have_left(case: Case) -> bool:
    counts = columns(case, "gpu.processes").values()
    return any(value for points in counts for _, value in points) and not any(points[-1][1] for points in counts)


def _moves_data(case: Case, since: float) -> bool:
    """Returns whether the job is still reading, writing or sending.

    A neighbour's reading or sending hides no hang. Its writing cannot be told from this job's checkpoint.
    """
    own = {link.b for link in case.links if link.a == JOB and link.relation == "uses"}
    homes = {part.id: part.node for part in case.parts}
    shared = {event.part for event in case.events if event.name == "job.neighbours"}
    moving = [
        series
        for series in case.series
        if series.name == _WRITING or (series.name in _TRAFFIC and series.part in own)
        for before, after in list(pairwise(series.points))[-1:]
        if before[0] >= since - 60 and after[0] > before[0] + 1
        if (after[1] - before[1]) / (after[0] - before[0]) > MOVING
    ]
    nodes = {homes.get(series.part) for series in moving}  # what the job's ranks exchange shows on two of its nodes
    return len(nodes) > 1 or bool(nodes - shared) or any(series.name == _WRITING for series in moving)
