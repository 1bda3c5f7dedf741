"""Reads the many ways in which logs write a time."""

import re
from datetime import datetime, timezone

from harbor_slurm.model.digest import Stamp

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_MONTH = f"(?P<name>{'|'.join(_MONTHS)})"
# Hours east of UTC. CST, IST and BST each name several zones, so they state none.
_ZONES = {
    "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10,
    "AEDT": 11, "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip
_CLOCK = (
    r"(?P<h>\d\d):(?P<m>\d\d):(?P<s>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
    r"(?:(?: ?(?:UTC|GMT)(?=[+-])| (?=[+-]\d\d:?\d\d))?(?P<east>[+-](?:0\d|1[0-4])|(?<=[CT])[+-]\d)"
    r"(?::?(?P<minutes>00|30|45))?(?![\w:.]\d|\w)|(?P<zone>Z| [A-Z]{2,3}[TC])\b)?"
)
_HAS_CLOCK = re.compile(r"\d\d:\d\d:\d\d")
_FORMS = [
    re.compile(form, re.A)
    for form in (
        rf"(?P<year>20\d\d)[-/]?(?P<month>\d\d)[-/]?(?P<day>\d\d)[T _:-]{_CLOCK}",
        rf"\b[IWEF](?P<month>\d\d?)(?P<day>\d\d) {_CLOCK}",  # glog, and PyTorch's [E817 ...
        rf"{_MONTH} +(?P<day>\d\d?),? (?P<year>20\d\d) {_CLOCK}",
        rf"{_MONTH} +(?P<day>\d\d?) {_CLOCK}(?: (?P<year>20\d\d)\b)?",
        rf"(?<![\d/-])(?P<month>\d\d)[/-](?P<day>\d\d)(?:/(?P<year>20\d\d))? {_CLOCK}",
    )
]
YEARLESS = 2000  # a leap year, so that every date has a place in it


def find(text: str) -> Stamp | None:
    """Returns the first date and time in a text, if it has one."""
    if not (clock := _HAS_CLOCK.search(text)):
        return None
    start = max(clock.start() - 24, 0)
    matches = [match for form in _FORMS if (match := form.search(text, start))]
    if not matches:
        return None
    groups = min(matches, key=lambda match: match.start()).groupdict()
    month = _MONTHS.index(groups["name"]) + 1 if groups.get("name") else int(groups["month"])
    year, day, hour, minute, second = groups.get("year"), *(int(groups[key]) for key in ("day", "h", "m", "s"))
    try:
        moment = datetime(int(year or YEARLESS), month, day, hour, minute, second, tzinfo=timezone.utc)
    except ValueError:
        return None
    seconds = moment.timestamp() + float(f"0.{groups['fraction'] or 0}")
    return Stamp(seconds, "date" if year else "yearless", _offset(groups))


def _offset(groups: dict[str, str]) -> int | None:
    if east := groups["east"]:
        return int(east) * 3600 + int(east[0] + (groups["minutes"] or "0")) * 60
    hours = _ZONES.get((groups["zone"] or "").strip())
    return None if hours is None else hours * 3600


def resolve(stamp: Stamp | None, near: float, zone: int | None = None) -> float | None:
    """Returns a stamp's time on a clock in `zone`, or None if it is only an uptime.

    A stamp that states no zone is taken to be in that one. A date without a year is put in the year nearest to `near`.
    """
    if stamp is None or stamp.kind == "uptime":
        return None
    shift = 0 if zone is None or stamp.offset is None else zone - stamp.offset
    if stamp.kind == "date":
        return max(stamp.seconds + shift, 0)
    moment, year = datetime.fromtimestamp(stamp.seconds, timezone.utc), datetime.fromtimestamp(near, timezone.utc).year
    years = [nearby for nearby in range(year - 4, year + 2) if (moment.month, moment.day) != (2, 29) or nearby % 4 == 0]
    return min((moment.replace(year=year).timestamp() for year in years), key=lambda time: abs(time - near)) + shift
