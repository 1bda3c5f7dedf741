"""An evidence pack's tables of raw evidence, and the archive that holds it all."""

import csv
import hashlib
import io
import re
import stat
import time
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone

import msgspec

from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.pack import FORMAT, Manifest
from harbor_slurm.model.readings import reading
from harbor_slurm.parsers import packs
from harbor_slurm.render.text import safe
from harbor_slurm.util.errors import BadInput

_LABELS = ("model", "serial", "uuid", "pci")


def tables(case: Case, diagnosis: Diagnosis) -> dict[str, str]:
    """For a spreadsheet: every part and event, and the readings of the parts that the diagnosis names."""
    named = {one.part for one in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also, *diagnosis.chain) if one}
    named |= {
        part.id for part in case.parts if part.node in named and diagnosis.lead and diagnosis.lead.part == part.node
    }
    parts = (
        (
            part.id,
            part.kind,
            part.node,
            part.device,
            *map(part.attrs.get, _LABELS),
            _pairs(part.attrs, "name", *_LABELS),
        )
        for part in case.parts
    )
    events = (
        (
            _time(event.time),
            event.part,
            event.name,
            event.count,
            _pairs(event.fields),
            event.file,
            event.line,
            event.quote,
        )
        for event in sorted((*case.earlier, *case.events, *case.last_words), key=lambda event: event.time)
    )
    readings = (
        (
            _time(at),
            series.part,
            series.name,
            int(value) if value % 1 == 0 else value,
            reading(series.name).unit,
            series.source,
        )
        for series in (*case.trends, *case.series)
        if series.part in named
        for at, value in series.points
    )
    return {
        "parts.csv": _csv(("part", "kind", "node", "device", *_LABELS, "labels"), parts),
        "events.csv": _csv(("time", "part", "event", "count", "fields", "file", "line", "text"), events),
        "readings.csv": _csv(("time", "part", "reading", "value", "unit", "source"), readings),
    }


def archive(manifest: Manifest, files: dict[str, bytes], now: float) -> bytes:
    sums = {packs.MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n", **files}
    listing = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in sums.items())
    files = {**sums, packs.SUMS: listing.encode()}
    if sum(map(len, files.values())) > packs.MAX_BYTES:
        raise BadInput(
            f"this pack would pass the limit of {packs.MAX_BYTES >> 20} MiB unpacked: export a step or a node"
        )
    folder = re.sub(r"[^A-Za-z0-9_.+-]", "_", f"{FORMAT}-{manifest.kind}-{manifest.subject}")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packer:
        for name, data in files.items():
            member = zipfile.ZipInfo(f"{folder}/{name}", time.gmtime(now)[:6])
            member.external_attr = (stat.S_IFREG | 0o600) << 16
            packer.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _pairs(fields: dict[str, str | int | float], *besides: str) -> str:
    return "; ".join(f"{key}={value}" for key, value in fields.items() if key not in besides)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a job's line that begins like a formula."""
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + safe(cell)
