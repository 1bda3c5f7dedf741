"""Formats numbers, durations and times."""

import re
import time
from datetime import datetime, timezone, tzinfo

from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import epoch, iso
from harbor_slurm.render.display import Display
from harbor_slurm.util.printable import safe as safe


def count(number: int, noun: str) -> str:
    """Returns words such as `1 node` or `1,024 nodes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: int) -> str:
    """Returns the two largest units, as in `3m 10s`."""
    minutes, hours, days = seconds // 60 % 60, seconds // 3600 % 24, seconds // 86_400
    if days:
        return f"{days}d {hours:02}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds % 60:02}s" if minutes else f"{seconds}s"


def zone(display: Display) -> tzinfo | None:
    """Returns the display's zone as `datetime` takes it, which is None for local time."""
    return timezone.utc if display.zone == "UTC" else None


def moment(at: str | float, display: Display, layout: str = "%b %H:%M:%S") -> str:
    """Returns a time in the terminal's zone: the day of the month, and then `layout`."""
    local = datetime.fromtimestamp(epoch(at) if isinstance(at, str) else at, zone(display))
    return f"{local.day} {local:{layout}}"


def in_utc(at: str | float) -> str:
    """Returns a time such as `2026-03-11 14:30:00`."""
    return (at if isinstance(at, str) else iso(at)).replace("T", " ").removesuffix("Z")


def figure(value: float) -> str:
    """Returns a number to four digits, or whole from 100 up."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.4g}"


def natural(name: str) -> list[str]:
    """Returns a key that sorts gpu2 before gpu10."""
    return [piece.zfill(12) for piece in re.split(r"(\d+)", name)]


def elapsed(job: Job) -> int:
    """Returns the seconds that a job ran, or has run so far."""
    return max((job.end or int(time.time())) - job.start, 0) if job.start else 0
