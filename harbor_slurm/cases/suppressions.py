"""Evidence that no longer counts against a node: from before a repair, or from planned work."""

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
    """Times are by the node's clock."""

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


def pardons_of(store: Store, node: str, now: float) -> list[Suppression]:
    offset = store.evidence.clock_offset(node)
    found = [Suppression(since, until) for since, until in store.maintenance.times_of(node)]
    found += [Suppression(0, record.repaired_at, record.places) for record in store.incidents.suppressed_on(node)]
    if verified := store.audit.last_time(node, "verified"):  # a fault's echoes on other parts go with it
        found.append(Suppression(0, verified, trends=False))
    return [
        replace(suppression, since=suppression.since + offset, until=suppression.until + offset)
        for suppression in found
        if suppression.since <= now
    ]


def suppression(record: NodeRecord, suppressions: Sequence[Suppression]) -> None:
    """States and gauges stand, for they tell of the present."""
    if suppressions:
        record.events = [
            event
            for event in record.events
            if not any(suppression.excuses(record.node, event) for suppression in suppressions)
        ]
        record.series = [
            piece for series in record.series for piece in _pieces(record.node, series, suppressions, True)
        ]
        pardon_trends(record, suppressions)


def pardon_trends(record: NodeRecord, suppressions: Sequence[Suppression]) -> None:
    suppressions = [suppression for suppression in suppressions if suppression.trends]
    record.trends = [piece for series in record.trends for piece in _pieces(record.node, series, suppressions, False)]


def _pieces(node: str, series: Series, suppressions: Sequence[Suppression], only_last: bool) -> Iterator[Series]:
    """A counter is cut where a pardon falls, so that no rise is counted across it."""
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


apply_suppressions = suppression
