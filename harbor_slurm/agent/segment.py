"""Holds the evidence since the last bundle, and thins it as it comes in."""

from functools import lru_cache

from harbor_slurm.model.bundle import HookEvent, Table
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Event, Gap

Row = tuple[float, dict[str, float]]
ROW_EVERY = 60.0  # seconds between the rows that are kept while nothing changes
BURST = 10.0  # seconds within which like events count as one
MAX_EVENTS = 300
MAX_ROWS = 200
SWING, MAX_SWINGS = 1.6, 24  # the factor that makes a step large; the most rows kept for such steps
_SWINGING = [name for name, kind in READINGS.items() if kind.swings]
_ALARMS = frozenset(name for name, kind in READINGS.items() if kind.alarm)


@lru_cache(512)
def _steady_among(names: tuple[str, ...]) -> list[str]:
    """Returns the readings that should not change in healthy use: states and error counters."""
    return [name for name in names if reading(name).kind != "gauge" and not reading(name).busy]


class _Track:
    """One part's rows from one source. Whole rows are kept, so readings of one moment stay together."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.skipped: list[Row] = []  # the latest of each shape, in case the next row brings a change
        self.steady: dict[str, float] = {}
        self.kept_at = 0.0

    def add(self, row: Row, keep: bool) -> list[str]:
        """Keeps the row if it is due or brings a change, and returns the readings whose change is an alarm."""
        time, values = row
        steady = self.steady
        changed = [name for name in _steady_among(tuple(values)) if steady.get(name) != values[name]]
        alarms = [name for name in changed if name in _ALARMS and (name in steady or _raised(name, values[name]))]
        # A counter that ticks all the time must not defeat the thinning.
        swung = [
            name
            for name in _SWINGING
            if name in values and not 1 / SWING < (values[name] + 1) / (steady.get(name, 0) + 1) < SWING
        ]
        changed += swung if len(self.rows) < MAX_SWINGS else []
        notable = alarms or (changed and len(self.rows) < MAX_ROWS)
        if keep or notable or not 0 <= time - self.kept_at < ROW_EVERY:
            self.rows += [*self.skipped, row] if changed else [row]
            self.skipped, self.kept_at = [], time
            steady.update((name, values[name]) for name in (*changed, *swung))
        else:
            self.skipped = [old for old in self.skipped if not old[1].keys() <= values.keys()] + [row]
        return alarms


def _raised(name: str, value: float) -> bool:
    """Returns whether a reading's first value is an alarm.

    A rated flag, such as a port that is up, is set when well.
    """
    return READINGS[name].unit == "flag" and not READINGS[name].rated and bool(value)


class Segment:
    """The rows, events, gaps and job events of the next bundle."""

    def __init__(self) -> None:
        self._tracks: dict[tuple[str, str], _Track] = {}
        self._events: dict[tuple[object, ...], list[Event]] = {}
        self._gaps: dict[tuple[str, str, str], Gap] = {}
        self.hook_events: list[HookEvent] = []

    def add_row(self, part: str, source: str, row: Row, keep: bool) -> list[str]:
        """Adds a row, and returns the readings whose change is an alarm. With `keep`, the row is not thinned away."""
        track = self._tracks.get((part, source)) or self._tracks.setdefault((part, source), _Track())
        return track.add(row, keep)

    def add_event(self, event: Event) -> None:
        """Adds an event. A burst counts as one, and in a flood each kind of event still gets in."""
        like = self._events.setdefault((event.part, event.name, *sorted(event.fields.items())), [])
        flood = sum(map(len, self._events.values())) >= MAX_EVENTS
        if like and (flood or abs(event.time - (like[-1].last or like[-1].time)) < BURST):
            like[-1].count += event.count
            like[-1].last, like[-1].last_line = event.last or event.time, event.last_line or event.line
        else:
            like.append(event)

    def add_gap(self, gap: Gap) -> None:
        """Adds a gap, or widens the one that has the same reason."""
        known = self._gaps.setdefault((gap.part, gap.name, gap.reason), gap)
        known.since, known.until = min(known.since, gap.since), max(known.until, gap.until)

    def contents(self) -> tuple[list[Table], list[Event], list[Gap]]:
        tables = []
        for (part, source), track in self._tracks.items():
            rows = sorted(track.rows + track.skipped, key=lambda row: row[0])
            names = sorted({name for _, values in rows for name in values})
            if names:
                tables.append(Table(part, source, names, [(t, [v.get(name) for name in names]) for t, v in rows]))
        return tables, [event for like in self._events.values() for event in like], list(self._gaps.values())

    def clear(self) -> None:
        """Empties the segment. The last values are kept, so that a change across two bundles is still seen."""
        for track in self._tracks.values():
            track.rows, track.skipped = [], []
        self._events, self._gaps, self.hook_events = {}, {}, []
