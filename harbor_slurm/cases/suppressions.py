"""Sets aside evidence that should not count against a node, because it is from before a repair or from planned work."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.model import locations
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Event, Series
from harbor_slurm.store.store import Store


class Suppression(Struct):
    """A period whose evidence on some parts is ignored. Times are by the node's clock."""

    since: float
    until: float
    parts: list[str] | None = None  # None: all
    trends: bool = True

    def covers(self, part: str) -> bool:
        return self.parts is None or part in self.parts

    def excuses(self, node: str, event: Event) -> bool:
        return self.since <= (event.last or event.time) <= self.until and self.covers(
            locations.on_node(node, event.part)
        )


def suppressions_of(store: Store, node: str, now: float) -> list[Suppression]:
    """Returns the node's suppressions, from maintenance, repaired incidents and its last verification."""
    offset = store.evidence.clock_offset(node)
    suppressions = [Suppression(since, until) for since, until in store.maintenance.times_of(node)]
    suppressions += [
        Suppression(0, record.repaired_at, record.locations) for record in store.incidents.suppressed_on(node)
    ]
    if verified := store.audit.last_time(node, "verified"):  # a fault's symptoms on other parts go with it
        suppressions.append(Suppression(0, verified, trends=False))
    return [
        replace(suppression, since=suppression.since + offset, until=suppression.until + offset)
        for suppression in suppressions
        if suppression.since <= now
    ]


def apply_suppressions(record: NodeRecord, suppressions: Sequence[Suppression]) -> None:
    """Drops suppressed events and counter rises. States and gauges are kept, because they show the present."""
    if suppressions:
        record.events = [
            event
            for event in record.events
            if not any(suppression.excuses(record.node, event) for suppression in suppressions)
        ]
        record.series = [
            piece for series in record.series for piece in _pieces(record.node, series, suppressions, True)
        ]
        suppress_trends(record, suppressions)


def suppress_trends(record: NodeRecord, suppressions: Sequence[Suppression]) -> None:
    """Does the same for the counters' history only."""
    suppressions = [suppression for suppression in suppressions if suppression.trends]
    record.trends = [piece for series in record.trends for piece in _pieces(record.node, series, suppressions, False)]


def _pieces(node: str, series: Series, suppressions: Sequence[Suppression], only_last: bool) -> Iterator[Series]:
    """Cuts a counter where a suppression falls, so that no rise is counted across it."""
    kind = reading(series.name)
    spans = [
        (suppression.since, suppression.until)
        for suppression in suppressions
        if suppression.covers(locations.on_node(node, series.part))
    ]
    if kind.kind != "counter" or kind.busy or not spans or not series.points:
        yield series
        return
    ends = sorted(until for _, until in spans)
    counted = [point for point in series.points if not any(since <= point[0] <= until for since, until in spans)]
    pieces = [list(piece) for _, piece in groupby(counted, key=lambda point: bisect(ends, point[0]))]
    if counted[-1:] != series.points[-1:]:
        pieces.append(series.points[-1:])
    for number, piece in enumerate(() if only_last else pieces[:-1]):
        yield replace(series, boot=f"{series.boot}/{number}", points=piece)
    yield replace(series, points=pieces[-1])
