"""Reads times in the forms that sacct takes."""

import re
from datetime import datetime, timedelta

from harbor_slurm.util.errors import BadInput

_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_HOURS = {"today": 0, "midnight": 0, "noon": 12, "fika": 15, "teatime": 16, "tomorrow": 24, "yesterday": -24}
_DATES = ("%Y-%m-%d", "%m/%d/%y", "%m/%d", "%m.%d.%y", "%m.%d", "%m%d%y", "%m%d")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S%p", "%I:%M%p")


def parse(text: str, now: datetime) -> int:
    """Returns the seconds since 1970 of a local time, such as `2026-03-11T14:30`, `noon` or `now-2days`."""
    try:
        seconds = _seconds(text.strip().lower(), now)
    except (OverflowError, ValueError, OSError):
        seconds = None
    if seconds is None or not 0 <= seconds < 10**11:
        raise BadInput(f"{text!r} is not a time, such as 2026-03-11, 2026-03-11T14:30, 14:30 or now-2days")
    return int(seconds)


def period(start: str | None, end: str | None) -> tuple[int | None, int | None]:
    """Returns the times of -S and -E, each None if it was not given."""
    since, until = (None if text is None else parse(text, datetime.now()) for text in (start, end))
    if since is not None and until is not None and since > until:
        raise BadInput("-S is later than -E")
    return since, until


def _seconds(text: str, now: datetime) -> float | None:
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if match := re.fullmatch(r"uts([0-9]+)", text):
        return int(match[1])
    if match := re.fullmatch(r"now(?:([+-][0-9]+) *([a-z]*))?", text):
        units = [size for name, size in _UNITS.items() if name.startswith(match[2] or "")]
        return now.timestamp() + int(match[1] or 0) * units[0] if units else None
    if text in _HOURS:
        return (midnight + timedelta(hours=_HOURS[text])).timestamp()
    text = re.sub(r" +(?=[ap]m$)", "", text)
    forms = [
        *_DATES,
        *_CLOCKS,
        *(date + between + clock for date in _DATES for between in "t -" for clock in _CLOCKS),
    ]
    for form in forms:
        if form.startswith("%m%d") and len(re.split("[t -]", text)[0]) != (6 if "%y" in form else 4):
            continue
        lacks = "" if "%y" in form.lower() else "%Y " if "%d" in form else "%Y %m %d "
        try:
            return datetime.strptime(now.strftime(lacks) + text, lacks + form).timestamp()
        except ValueError:
            continue
    return None
