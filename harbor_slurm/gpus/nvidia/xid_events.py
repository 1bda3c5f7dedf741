"""Gives each Xid its `kind`, `action` and `meaning`: from NVIDIA's catalogue, and from the Xids logged beside it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from harbor_slurm.gpus.nvidia import xid_catalogue
from harbor_slurm.gpus.nvidia.codes import XID_EVENT, XID_HISTORY
from harbor_slurm.gpus.nvidia.xid_catalogue import XIDS, Xid
from harbor_slurm.model import locations
from harbor_slurm.model.records import Event, Scalar

TOGETHER = 60  # seconds within which Xids tell of one failure
_OF_MEMORY = (48, 63, 64, 95, 140, 171, 172)
_PEER_ACCESS = Xid(xid_catalogue.RESTART_PROGRAM, "application", "an illegal access to another GPU's memory")
# Stored events may have these details only in the line that they quote.
_IN_THE_QUOTE = re.compile(
    r"recovery action changed from .* to 0x(?P<recovery>\d+) |caused by previous Xid (?P<previous>\d+)$"
    r"|(?P<unit>\w+) (?:Fatal|Nonfatal) .*\((?P<info>0x\w+) (?P<status>0x\w+) |\((?P<registers>0x\w+(?:, 0x\w+)+)\)$"
)


def classified(events: list[Event]) -> list[Event]:
    """Returns the events with each Xid classified. A demand for a reboot concerns the node, which gets a copy of it."""
    own = {id(event): _alone(event) for event in events if event.name == XID_EVENT}
    log = _Log((event, own[id(event)]) for event in events if event.name == XID_EVENT)
    classified_events, reboots = [], []
    for event in events:
        if event.name == XID_HISTORY:
            event = replace(event, fields=event.fields | {"wear": int(event.fields.get("code") in xid_catalogue.WEAR)})
        elif event.name == XID_EVENT:
            xid = _in_context(event, own[id(event)], log)
            event = replace(event, fields=event.fields | xid._asdict() | _severity(event, xid))
            if xid.kind == "reboot":
                reboots.append(replace(event, part=locations.on_node(_node(event), locations.NODE)))
        classified_events.append(event)
    return classified_events + reboots


def _node(event: Event) -> str:
    return event.part.partition("/")[0]


def _details(event: Event) -> dict[str, Scalar]:
    quoted = _IN_THE_QUOTE.search(event.quote or "")
    return {key: value for key, value in (quoted.groupdict() if quoted else {}).items() if value} | event.fields


def _numbers(text: Scalar | None, base: int) -> list[int]:
    try:
        return [int(word, base) for word in str(text).split(",")]
    except ValueError:
        return []


def _alone(event: Event) -> Xid:
    """Classifies an Xid by its own line."""
    code, severity = event.fields.get("code"), str(event.fields.get("severity", ""))
    if code == 74:
        return xid_catalogue.of_xid_74(severity, _numbers(_details(event).get("registers"), 16))
    if code in xid_catalogue.NVLINK_5 and severity:
        details = _details(event)
        words = _numbers(f"{details.get('info')},{details.get('status')}", 16)
        return xid_catalogue.of_nvlink_5(severity, str(details.get("unit", "")), *words[:2])
    if code == 154 and (advice := _numbers(_details(event).get("recovery"), 10)):
        return xid_catalogue.RECOVERY.get(advice[0], XIDS[154])
    return XIDS.get(code, xid_catalogue.UNKNOWN) if isinstance(code, int) else xid_catalogue.UNKNOWN


def _severity(event: Event, xid: Xid) -> dict[str, Scalar]:
    """Corrects the severity of Xid 74, which says "fatal" whatever its registers hold."""
    return {"severity": "Nonfatal"} if event.fields.get("code") == 74 and xid == xid_catalogue.SURVIVED else {}


class _Log:
    """An index of when each code and kind was logged, by GPU and by node, since a storm has thousands of events."""

    def __init__(self, every: Iterable[tuple[Event, Xid]]) -> None:
        spans: dict[tuple[str, Scalar], list[tuple[float, float]]] = defaultdict(list)
        self.gpus: dict[str, set[str]] = defaultdict(set)
        for event, xid in every:
            self.gpus[_node(event)].add(event.part)
            for location in (event.part, _node(event)):
                for what in (event.fields.get("code", ""), xid.kind):
                    spans[location, what].append((event.time - TOGETHER, (event.last or event.time) + TOGETHER))
        self._ends: dict[tuple[str, Scalar], list[tuple[float, float]]] = defaultdict(list)
        for key, own in spans.items():
            merged = self._ends[key]
            for start, end in sorted(own):
                if merged and start <= merged[-1][0]:
                    merged[-1] = max(end, merged[-1][0]), merged[-1][1]
                else:
                    merged.append((end, start))

    def has(self, location: str, event: Event, *wanted: Scalar) -> bool:
        """Returns whether one of these codes or kinds was logged there at about the event's time."""
        for what in wanted:
            spans = self._ends.get((location, what), [])
            if (at := bisect_left(spans, (event.time,))) < len(spans) and spans[at][1] <= (event.last or event.time):
                return True
        return False

    def elsewhere(self, event: Event, *wanted: Scalar) -> bool:
        """As `has`, for the node's other GPUs."""
        return any(self.has(gpu, event, *wanted) for gpu in self.gpus[_node(event)] - {event.part})


def _in_context(event: Event, xid: Xid, log: _Log) -> Xid:
    """Classifies an Xid again in the light of those that were logged beside it."""
    code, gpu, node = event.fields.get("code"), event.part, _node(event)
    if code == 45 and (previous := _numbers(_details(event).get("previous"), 10)):
        return _ended_by(previous[0], event, log)
    if code == 94:  # whatever hands a GPU bad data sets it off
        if log.has(gpu, event, *_OF_MEMORY):
            return xid._replace(kind="ecc")
        if log.has(node, event, "nvlink-poison"):
            return xid._replace(kind="follow-on")
        return _PEER_ACCESS if log.has(node, event, "peer-refused") and not log.has(node, event, "ecc") else xid
    if code == 95 and log.elsewhere(event, "nvlink-poison") and not log.has(gpu, event, 48, 63, 171, 172):
        return xid._replace(kind="reset")
    if xid == xid_catalogue.POISON and log.elsewhere(event, 95):
        return xid_catalogue.FATAL
    if xid == xid_catalogue.POISON and log.has(node, event, 94):
        return xid._replace(kind="nvlink-poisoned")
    if xid == xid_catalogue.CRASH and log.has(gpu, event, "reset", "reboot", "drain-and-reset"):
        return xid._replace(action=xid_catalogue.RESET, kind="nvlink-fatal")
    return xid


def _ended_by(previous: int, event: Event, log: _Log) -> Xid:
    """Classifies an Xid 45 by the earlier Xid that it names, if that one is missing or seemed harmless."""
    cause = XIDS.get(previous, xid_catalogue.UNKNOWN)
    graver = {xid.kind for xid in (*XIDS.values(), xid_catalogue.TAKEN_DOWN)} - set(xid_catalogue.OF_NO_HARM)
    if previous == 45 or (log.has(event.part, event, previous) and log.has(event.part, event, *graver)):
        return XIDS[45]
    kind = cause.kind if cause.kind in ("application", "nvlink-error") else "unplaced"
    return Xid(cause.action, kind, f"a program was ended after Xid {previous}, {cause.meaning}")
