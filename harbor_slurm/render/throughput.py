"""A job's speed, its cost and its idle GPUs, in words."""

from collections import defaultdict

from harbor_slurm.model.diagnosis import Cost, IdleGpu, SpeedChange, epoch
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count, figure, moment
from harbor_slurm.util import hostlist

EXACT_ENOUGH = 10  # seconds; an onset known as well as this is shown as one time
_SERVING = (  # field, label, unit, scale
    ("request_rate", "requests", "/s", 1),
    ("success_rate", "success", "%", 100),
    ("first_token", "first token", " s", 1),
    ("per_token", "each token", " ms", 1000),
    ("waiting", "queue", "", 1),
    ("cache", "cache", "%", 100),
)


def speed(change: SpeedChange, slow: bool, display: Display) -> str:
    """Describes a job's speed against its baseline, and if it was slow, by how much and since when."""
    earlier = f"job {change.runs[0]}" if len(change.runs) == 1 else f"its {count(len(change.runs), 'earlier run')}"
    if not slow and not (change.excuse and change.basis == "latency"):
        like = f"against {figure(change.baseline)} in {earlier}" if change.runs else "steady"
        return f"{figure(change.now)} {change.unit}, {like}" + (f"; {change.excuse}" if change.excuse else "")
    words = f"{figure(change.baseline)} -> {figure(change.now)} {change.unit} ({change.percent:+.0f}%)"
    words += f", against {earlier}" if change.runs else ", against its own earlier part"
    words += _onset(change, display)
    words += f" until {moment(change.until, display)}" if change.until else ""
    words += "; it prints no figure of speed, so this is what its GPUs show" if change.basis == "gpus" else ""
    return words + (f"; no slowdown: {change.excuse}" if change.excuse else "")


def _onset(change: SpeedChange, display: Display) -> str:
    step = f"step {change.step:,}" if change.step else ""
    if change.since_between and epoch(change.since_between[1]) - epoch(change.since_between[0]) > EXACT_ENOUGH:
        first, last = (moment(at, display) for at in change.since_between)
        if first.rpartition(" ")[0] == last.rpartition(" ")[0]:  # on one day
            last = last.rpartition(" ")[2]
        return f", starting {step and f'at {step}, '}between {first} and {last}"
    onset = " and ".join(filter(None, (change.since and moment(change.since, display), step)))
    return f", from {onset}" if onset else ""


def serving(change: SpeedChange) -> str:
    """Describes an inference server's figures before and after the change."""
    assert change.serving
    terms = []
    for name, label, unit, scale in _SERVING:
        values = [getattr(figures, name) for figures in (change.serving.before, change.serving.after)]
        if None not in values:
            terms.append(f"{label} {' -> '.join(dict.fromkeys(f'{value * scale:.3g}' for value in values))}{unit}")
    return f"{change.serving.model} on {change.serving.node}: {', '.join(terms)}"


def cost(lost: Cost) -> tuple[str, str]:
    """Returns the GPU-hours that were lost, and how they were counted."""
    return f"{at_most(lost.at_most)}{lost.gpu_hours:,.{0 if lost.gpu_hours >= 10 else 2}f} GPU-hours", lost.how


def at_most(upper_bound: bool) -> str:
    return "at most " if upper_bound else ""


def idle(gpus: list[IdleGpu], of: int) -> str:
    """Says which of a job's GPUs, `of` in all, did no work."""
    by_node = defaultdict(list)
    for gpu in gpus:
        by_node[gpu.node].append(gpu.device)
    nodes = defaultdict(list)
    for node, devices in by_node.items():
        nodes[hostlist.compress(devices)].append(node)
    which = "; ".join(f"{devices} on {hostlist.compress(names)}" for devices, names in list(nodes.items())[:6])
    return f"{len(gpus)} of its {count(of, 'GPU')} never did any work" + (f": {which}" if len(gpus) < of else "")
