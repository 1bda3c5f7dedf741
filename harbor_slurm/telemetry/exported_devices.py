"""Sorts an exporter's raw series into parts, each with its readings."""

from collections import defaultdict
from dataclasses import dataclass, field

from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Point
from harbor_slurm.telemetry import samples
from harbor_slurm.telemetry.mapping import Mapping, PartRules, Rule, compiled, listed
from harbor_slurm.telemetry.prometheus import RawSeries

MAX_LABEL = 100
_IDENTIFYING = ("pci", "uuid", "index", "name", "number", "switch", "port")


@dataclass
class ExportedDevice:
    """One part, as one exporter shows it."""

    source: str
    kind: str
    lag: float
    labels: dict[str, str] = field(default_factory=dict)
    scrapes: list[float] = field(default_factory=list)
    readings: dict[str, list[Point]] = field(default_factory=dict)
    far_end: dict[str, list[Point]] = field(default_factory=dict)
    signals: dict[str, list[Point]] = field(default_factory=dict)  # by a rule's `tells`
    jobs: dict[str, list[float]] = field(default_factory=dict)  # when it carried each job's id


def with_captures(labels: dict[str, str], match: dict[str, str]) -> dict[str, str] | None:
    """Returns the labels with each named group of the patterns as one more, or None if they do not match."""
    for label, pattern in match.items():
        if not (matched := compiled(pattern).fullmatch(labels.get(label, ""))):
            return None
        labels = labels | {name: text for name, text in matched.groupdict().items() if text}
    return labels


def described(rules: PartRules, labels: dict[str, str]) -> dict[str, str]:
    """Returns what a series' labels say of its part, under Harbor's names for those attributes."""
    description = {key: next(filter(None, map(labels.get, listed(names))), "") for key, names in rules.labels.items()}
    if rules.on == "nic" and description.get("port") == "1":
        del description["port"]  # a card's first port goes by the card's name
    return {key: "".join(filter(str.isprintable, text[:MAX_LABEL])) for key, text in description.items() if text}


def devices_in(mapping: Mapping, rules: PartRules, every: list[RawSeries]) -> list[ExportedDevice]:
    """Returns the devices that one node's series show."""
    by_part: dict[tuple[str, ...], list[tuple[dict[str, str], RawSeries]]] = defaultdict(list)
    for series in every:
        if (labels := with_captures(series.labels, rules.match)) is not None:
            description = described(rules, labels)
            if any(identity := tuple(description.get(key, "") for key in _IDENTIFYING)) or rules.on == "node":
                by_part[identity].append((description, RawSeries(labels, series.points)))
    devices = [_device(mapping, rules, own_series) for _, own_series in sorted(by_part.items())]
    return [device for device in devices if device.readings or device.signals]


def _device(mapping: Mapping, rules: PartRules, own_series: list[tuple[dict[str, str], RawSeries]]) -> ExportedDevice:
    device = ExportedDevice(mapping.id, rules.on, mapping.lag)
    by_metric: dict[str, list[RawSeries]] = defaultdict(list)
    for description, series in own_series:
        device.labels |= description
        by_metric[series.name].append(series)
        if job := description.get("job"):
            device.jobs[job] = sorted({*device.jobs.get(job, ()), *(time for time, _ in series.points)})
    device.scrapes = sorted({time for _, series in own_series for time, _ in series.points})
    for rule in sorted(rules.readings, key=lambda rule: rule.while_ is not None):
        points = _column(rules, rule, [series for name in listed(rule.metric) for series in by_metric[name]])
        if rule.while_:
            points = samples.guarded(points, rule.while_, device.readings.get(rule.while_.reading, []), mapping.lag)
        for columns, name in (
            (device.readings, rule.reading),
            (device.far_end, rule.far_end),
            (device.signals, rule.tells),
        ):
            if points and name and name != "labels":
                columns.setdefault(name, points)
    return device


def _column(rules: PartRules, rule: Rule, every: list[RawSeries]) -> list[Point]:
    """Returns the points that one rule makes of a device's series."""
    terms: dict[tuple[str, ...], list[list[Point]]] = defaultdict(list)
    for series in every:
        if with_captures(series.labels, rule.match) is not None:
            if points := samples.converted(series.points, rule, rules.blank):
                terms[tuple(series.labels.get(label, "") for label in rules.sum_over)].append(points)
    columns = [samples.stitched(alike) for alike in terms.values()]
    if rule.reading and reading(rule.reading).kind == "counter":
        columns = list(map(samples.without_dropouts, columns))
    return samples.total(columns) if columns else []
