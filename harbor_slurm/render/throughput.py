"""A job's speed, its cost and its idle GPUs, in words."""

from collections import defaultdict

from harbor_slurm.model.diagnosis import Cost, IdleGpu, SpeedChange, epoch
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count, figure, moment
from harbor_slurm.util import hostlist

EXACT_ENOUGH = 10  # seconds; an onset known as well as this is told as one time
_SERVING = (  # field, label, unit, scale
    ("request_rate", "requests", "/s", 1),
    ("success_rate", "success", "%", 100),
    ("first_token", "first token", " s", 1),
    ("per_token", "each token", " ms", 1000),
    ("waiting", "queue", "", 1),
    ("cache", "cache", "%", 100),
)


def speed(pace: SpeedChange, slow: bool, display: Display) -> str:
    earlier = f"job {pace.runs[0]}" if len(pace.runs) == 1 else f"its {count(len(pace.runs), 'earlier run')}"
    if not slow and not (pace.excuse and pace.basis == "latency"):
        like = f"against {figure(pace.baseline)} in {earlier}" if pace.runs else "steady"
        return f"{figure(pace.now)} {pace.unit}, {like}" + (f"; {pace.excuse}" if pace.excuse else "")
    words = f"{figure(pace.baseline)} -> {figure(pace.now)} {pace.unit} ({pace.percent:+.0f}%)"
    words += f", against {earlier}" if pace.runs else ", against its own earlier part"
    words += _onset(pace, display)
    words += f" until {moment(pace.until, display)}" if pace.until else ""
    words += "; it prints no figure of speed, so this is what its GPUs show" if pace.basis == "gpus" else ""
    return words + (f"; no slowdown: {pace.excuse}" if pace.excuse else "")


def _onset(pace: SpeedChange, display: Display) -> str:
    step = f"step {pace.step:,}" if pace.step else ""
    if pace.since_between and epoch(pace.since_between[1]) - epoch(pace.since_between[0]) > EXACT_ENOUGH:
        first, last = (moment(at, display) for at in pace.since_between)
        if first.rpartition(" ")[0] == last.rpartition(" ")[0]:  # on one day
            last = last.rpartition(" ")[2]
        return f", starting {step and f'at {step}, '}between {first} and {last}"
    marks = " and ".join(filter(None, (pace.since and moment(pace.since, display), step)))
    return f", from {marks}" if marks else ""


def serving(pace: SpeedChange) -> str:
    assert pace.serving
    terms = []
    for name, label, unit, scale in _SERVING:
        values = [getattr(figures, name) for figures in (pace.serving.before, pace.serving.after)]
        if None not in values:
            terms.append(f"{label} {' -> '.join(dict.fromkeys(f'{value * scale:.3g}' for value in values))}{unit}")
    return f"{pace.serving.model} on {pace.serving.node}: {', '.join(terms)}"


def cost(lost: Cost) -> tuple[str, str]:
    return f"{at_most(lost.at_most)}{lost.gpu_hours:,.{0 if lost.gpu_hours >= 10 else 2}f} GPU-hours", lost.how


def at_most(upper_bound: bool) -> str:
    return "at most " if upper_bound else ""


def idle(gpus: list[IdleGpu], of: int) -> str:
    by_node = defaultdict(list)
    for gpu in gpus:
        by_node[gpu.node].append(gpu.device)
    nodes = defaultdict(list)
    for node, devices in by_node.items():
        nodes[hostlist.compress(devices)].append(node)
    which = "; ".join(f"{devices} on {hostlist.compress(names)}" for devices, names in list(nodes.items())[:6])
    return f"{len(gpus)} of its {count(of, 'GPU')} never did any work" + (f": {which}" if len(gpus) < of else "")
