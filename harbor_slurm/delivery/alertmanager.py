"""Alerts as Alertmanager's API v2 takes them. It identifies an alert by its labels, and holds it until `endsAt`."""

from datetime import datetime, timezone

import msgspec
from msgspec import Struct

# With no server, nothing may refresh an alert for hours, and that silence must not read as a repair.
EXPIRES_AFTER = 86_400


class Alert(Struct, rename="camel"):
    """One element of the list that is posted to `/api/v2/alerts`."""

    labels: dict[str, str]
    annotations: dict[str, str]
    starts_at: datetime
    ends_at: datetime


def firing(labels: dict[str, str], annotations: dict[str, str], since: float, now: float) -> Alert:
    return Alert(labels, annotations, _moment(min(since, now)), _moment(now + EXPIRES_AFTER))


def decode(body: str) -> list[Alert]:
    return msgspec.json.decode(body, type=list[Alert])


def is_firing(alert: Alert, at: float) -> bool:
    return alert.ends_at > _moment(at)


def resolved(before: list[Alert], current: list[Alert], now: float) -> list[Alert]:
    """Returns the alerts of `before` that are not in `current`, ended so that Alertmanager resolves them."""
    kept = {frozenset(alert.labels.items()) for alert in current}
    return [
        Alert(alert.labels, alert.annotations, min(alert.starts_at, _moment(now)), min(alert.ends_at, _moment(now)))
        for alert in before
        if frozenset(alert.labels.items()) not in kept
    ]


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(int(time), timezone.utc)
