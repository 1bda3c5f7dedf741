"""The reports of `harbor nodes` and `harbor accept`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from harbor_slurm.features.nodes.api import Deviation
from harbor_slurm.model.health import NodeHealth, State
from harbor_slurm.render import devices, phrases, reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.grid import NOTHING, grid
from harbor_slurm.render.text import moment, safe
from harbor_slurm.util import hostlist

LISTED_ONE_BY_ONE = 64
_COUNTED = {"GPUs": ("gpu",), "NICs": ("nic",), "Storage": ("mount", "drive")}


def node(node: NodeHealth, display: Display) -> str:
    """Returns the report on one node: its findings, its devices, and what was not read."""
    idle = defaultdict(list)
    for name, reason in sorted(node.sources.items()):
        idle[reason].append(name)
    working = idle.pop("", [])
    return reports.render("nodes/node", display, node=node, tables=devices.tables(node), working=working, idle=idle)


def fleet(nodes: Sequence[NodeHealth], display: Display) -> str:
    """Returns a row for each node, the worst first. In a large fleet the healthy ones share one line."""
    order = get_args(State)
    nodes = sorted(nodes, key=lambda node: order.index(node.state))
    folded = [node.node for node in nodes if node.state == "healthy" and len(nodes) > LISTED_ONE_BY_ONE]
    rows = [_row(node, display) for node in nodes[: len(nodes) - len(folded)]]
    findings = {(finding.signature, finding.part): finding for node in nodes for finding in node.findings}
    return reports.render(
        "nodes/nodes",
        display,
        states=Counter(node.state for node in nodes),
        table=grid(["Node", "State", *_COUNTED, "Hottest", "Last heard", "Finding"], rows),
        folded=hostlist.compress(folded),
        findings=list(findings.values()),
        lately=[finding for node in nodes for finding in node.lately],
    )


def accepted(node: str, deviation: Deviation, undo: bool) -> str:
    """Returns the line that confirms one change by `harbor accept`."""
    what = phrases.setting(deviation.name, deviation.value)
    return safe(f"{'Withdrawn' if undo else 'Accepted'} for {deviation.device} on {node}: {what}")


def _row(node: NodeHealth, display: Display) -> list[str]:
    def good_of_all(kinds: tuple[str, ...]) -> str:
        states = [device.state for device in node.devices if device.kind in kinds]
        good = "?" if node.state == "unknown" else sum(state in ("healthy", "warning") for state in states)
        return f"{good}/{len(states)}" if states else NOTHING

    hottest = max((device.readings.get("gpu.temperature", 0) for device in node.devices), default=0)
    named = [f"{finding.signature} {finding.device or ''}".strip() for finding in (*node.findings, *node.lately)]
    return [
        node.node,
        node.state,
        *map(good_of_all, _COUNTED.values()),
        f"{hottest:.0f} C" if hottest else NOTHING,
        moment(node.heard, display) if node.heard else "never",
        "".join(named[:1]) + f" and {len(named) - 1} more" * (len(named) > 1) or NOTHING,
    ]
