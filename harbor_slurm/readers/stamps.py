"""The ways in which logs write a time. None of them is sure to give a zone, so zones are ignored."""

import re
from datetime import datetime, timezone

from harbor_slurm.evidence.digest import Stamp

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_MONTH = f"(?P<name>{'|'.join(_MONTHS)})"
_CLOCK = r"(?P<h>\d\d):(?P<m>\d\d):(?P<s>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
_HAS_CLOCK = re.compile(r"\d\d:\d\d:\d\d")
_FORMS = [
    re.compile(form, re.A)
    for form in (
        rf"(?P<year>20\d\d)[-/]?(?P<month>\d\d)[-/]?(?P<day>\d\d)[T _:-]{_CLOCK}",
        rf"\b[IWEF](?P<month>\d\d?)(?P<day>\d\d) {_CLOCK}",  # glog, and PyTorch's [E817 ...
        rf"{_MONTH} +(?P<day>\d\d?),? (?P<year>20\d\d) {_CLOCK}",
        rf"{_MONTH} +(?P<day>\d\d?) {_CLOCK}(?: (?:[A-Z]{{3,4}} )?(?P<year>20\d\d)\b)?",
        rf"(?<![\d/-])(?P<month>\d\d)[/-](?P<day>\d\d)(?:/(?P<year>20\d\d))? {_CLOCK}",
    )
]
YEARLESS = 2000  # a leap year, so that every date has a place in it


def find(text: str) -> Stamp | None:
    if not _HAS_CLOCK.search(text):
        return None
    found = [match for form in _FORMS if (match := form.search(text))]
    if not found:
        return None
    groups = min(found, key=lambda match: match.start()).groupdict()
    month = _MONTHS.index(groups["name"]) + 1 if groups.get("name") else int(groups["month"])
    year, clock = groups.get("year"), [int(groups[key]) for key in ("day", "h", "m", "s")]
    try:
        moment = datetime(int(year or YEARLESS), month, clock[0], clock[1], clock[2], clock[3], tzinfo=timezone.utc)
    except ValueError:
        return None
    return Stamp(moment.timestamp() + float(f"0.{groups['fraction'] or 0}"), "date" if year else "yearless")


def resolve(stamp: Stamp | None, near: float) -> float | None:
    """A date without a year is put in the year that brings it nearest to `near`. An uptime is no date."""
    if stamp is None or stamp.kind == "uptime":
        return None
    if stamp.kind == "date":
        return stamp.seconds
    moment, year = datetime.fromtimestamp(stamp.seconds, timezone.utc), datetime.fromtimestamp(near, timezone.utc).year
    years = [one for one in range(year - 4, year + 2) if (moment.month, moment.day) != (2, 29) or one % 4 == 0]
    return min((moment.replace(year=one).timestamp() for one in years), key=lambda time: abs(time - near))
