"""The reports of `harbor incidents` and `harbor verify`."""

from collections import Counter
from collections.abc import Sequence

from harbor_slurm.model.incident import Entry, Incident, Retest, Verification, WatchItem
from harbor_slurm.model.load import Measurement
from harbor_slurm.model.readings import READINGS
from harbor_slurm.render import reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.grid import NOTHING, grid
from harbor_slurm.render.phrases import where
from harbor_slurm.render.text import figure, moment
from harbor_slurm.render.throughput import at_most
from harbor_slurm.util import hostlist


def listing(incidents: Sequence[Incident] | None, watched: Sequence[WatchItem], display: Display) -> str:
    """With None, the watch list alone."""
    rows = [
        [
            incident.id,
            incident.state + " (probation)" * bool(incident.probation),
            where(incident.finding),
            incident.finding.signature,
            len(incident.jobs) or NOTHING,
            at_most(incident.gpu_hours_at_most) + figure(incident.gpu_hours) if incident.gpu_hours else NOTHING,
            moment(incident.opened, display),
            incident.next or NOTHING,
        ]
        for incident in incidents or ()
    ]
    items = [
        [where(item.finding), item.finding.signature, item.count, moment(item.last_seen, display)] for item in watched
    ]
    return reports.render(
        "incidents/incidents",
        display,
        states=None if incidents is None else Counter(incident.state for incident in incidents),
        table=grid(["ID", "State", "Where", "Fault", "Jobs", "GPU-hours", "Opened", "Next"], rows),
        watched=grid(["Suspect", "Of", "Jobs", "Last"], items),
    )


def one(incident: Incident, team: str | None, display: Display) -> str:
    history = [_line(entry, display)[:3] + _line(entry, display)[5:] for entry in incident.history]
    return reports.render(
        "incidents/incident",
        display,
        incident=incident,
        team=team,
        nodes=hostlist.compress(incident.nodes),
        history=grid(["When", "Who", "What", "Detail"], history),
    )


def audit(entries: Sequence[Entry], display: Display) -> str:
    table = grid(["When", "Who", "What", "Incident", "Node", "Detail"], [_line(entry, display) for entry in entries])
    return "\n".join(table or ["The audit log has nothing from that time."]) + "\n"


def _line(entry: Entry, display: Display) -> list[object]:
    words = "; ".join(filter(None, [entry.words, *entry.changes])) or NOTHING
    return [moment(entry.at, display), entry.who, entry.action, entry.incident or NOTHING, entry.node or NOTHING, words]


def verified(verification: Verification, drained: bool, display: Display) -> str:
    load = grid(
        ["Test", "On", "Result", "Its peers", "Verdict"],
        [_measured(measurement) for measurement in verification.burn_in],
    )
    return reports.render("verify/verify", display, result=verification, load=load, drained=drained, retested=_retested)


def _retested(retest: Retest) -> tuple[str, str]:
    kind = READINGS.get(retest.name)
    if kind is None:
        return (
            f"Xid {retest.before}" if retest.name == "kernel.xid" else "log",
            "an event, which only load can bring back",
        )
    before, after, expected = (
        kind.show(value) if isinstance(value, int | float) else "not read"
        for value in (retest.before, retest.after, retest.expected)
    )
    return f"{before} -> {after}", kind.label + f"; {expected} is expected" * (retest.expected is not None)


def _measured(measurement: Measurement) -> list[object]:
    return [
        measurement.test,
        measurement.device or "the node" if measurement.loads_gpus else "the CPU",
        NOTHING if measurement.value is None else f"{figure(measurement.value)} {measurement.unit}",
        NOTHING if measurement.expected is None else f"{figure(measurement.expected)} ({measurement.peers})",
        measurement.problem
        or (
            "ok"
            if measurement.value is None or measurement.expected is not None
            else "ran; no peers to judge its speed by"
        ),
    ]
