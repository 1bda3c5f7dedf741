"""Alerts as Alertmanager's API v2 takes them. It knows an alert by its labels, and holds it until `endsAt`."""

from datetime import datetime, timezone

import msgspec
from msgspec import Struct

LASTS = 86_400  # with no server, nothing may run for hours, and silence must not read as a repair


class Alert(Struct, rename="camel"):
    labels: dict[str, str]
    annotations: dict[str, str]
    starts_at: datetime
    ends_at: datetime


def firing(labels: dict[str, str], annotations: dict[str, str], since: float, now: float) -> Alert:
    return Alert(labels, annotations, _moment(min(since, now)), _moment(now + LASTS))


def decode(body: str) -> list[Alert]:
    return msgspec.json.decode(body, type=list[Alert])


def is_firing(alert: Alert, at: float) -> bool:
    return alert.ends_at > _moment(at)


def resolved(before: list[Alert], current: list[Alert], now: float) -> list[Alert]:
    kept = {frozenset(alert.labels.items()) for alert in current}
    return [
        Alert(alert.labels, alert.annotations, min(alert.starts_at, _moment(now)), min(alert.ends_at, _moment(now)))
        for alert in before
        if frozenset(alert.labels.items()) not in kept
    ]


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(int(time), timezone.utc)
