"""Turns a pack's contents into its files: the report, the evidence as JSON and CSV, and the checksums."""

import csv
import hashlib
import io
import re
import stat
import time
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from typing import NamedTuple

import msgspec

from harbor_slurm.features.export.api import PackContents
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis, epoch
from harbor_slurm.model.pack import CASE, FORMAT, SIGNATURES, Listed, Manifest
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Event, Part
from harbor_slurm.parsers.files import packs
from harbor_slurm.render import pages
from harbor_slurm.render.text import safe
from harbor_slurm.util.errors import BadInput

_LABELS = ("model", "serial", "uuid", "pci")


class _Section(NamedTuple):
    """What report.html shows of one case."""

    listed: Listed
    diagnosis: Diagnosis
    parts: list[Part]
    is_of_a_node: bool  # and not of a job
    kernel_lines: list[Event]


def archive(contents: PackContents) -> bytes:
    """Returns the pack as a zip file. Raises BadInput if `harbor explain` would refuse it as too large."""
    manifest, site_library = contents.manifest, contents.site_library
    case_files, sections = dict[str, bytes](), list[_Section]()
    for listed, packed in zip(manifest.cases, contents.cases, strict=True):
        case_json = zlib.decompress(packed.compressed_json)
        case = msgspec.json.decode(case_json, type=Case)
        sections.append(_Section(listed, packed.diagnosis, case.parts, not case.job, _kernel_lines(case)))
        files = {CASE: case_json + b"\n", "diagnosis.json": _json(packed.diagnosis)}
        files |= {name: text.encode() for name, text in _tables(case, packed.diagnosis).items()}
        case_files |= {f"{listed.folder}/{name}": data for name, data in files.items()}
    report = pages.render("export/pack", manifest=manifest, cases=sections, history=contents.history, site=site_library)
    files = {packs.MANIFEST: _json(manifest), "report.html": report.encode()}
    if contents.history:
        files["history.json"] = _json(contents.history)
    if site_library:
        files[SIGNATURES] = _json(site_library.definitions)
    return _zip(manifest, files | case_files)


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def _kernel_lines(case: Case) -> list[Event]:
    logged = (event for event in case.events if event.quote and event.name.startswith("kernel."))
    return sorted(logged, key=lambda event: event.time)


def _tables(case: Case, diagnosis: Diagnosis) -> dict[str, str]:
    """Returns the CSV files: every part and event, and the readings of the parts that the diagnosis names."""
    named = {item.part for item in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also, *diagnosis.chain) if item}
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
        for event in sorted((*case.earlier, *case.events, *case.output_tail), key=lambda event: event.time)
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


def _zip(manifest: Manifest, files: dict[str, bytes]) -> bytes:
    """Zips the files, with their checksums, under one folder that is named for the pack's subject."""
    checksums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items())
    files = {**files, packs.SUMS: checksums.encode()}
    if sum(map(len, files.values())) > packs.MAX_BYTES:
        raise BadInput(
            f"this pack would pass the limit of {packs.MAX_BYTES >> 20} MiB unpacked: export a step or a node"
        )
    folder = re.sub(r"[^A-Za-z0-9_.+-]", "_", f"{FORMAT}-{manifest.kind}-{manifest.subject}")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packer:
        for name, data in files.items():
            member = zipfile.ZipInfo(f"{folder}/{name}", time.gmtime(epoch(manifest.made))[:6])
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
    """Escapes a cell, since a spreadsheet would run a job's line that begins like a formula."""
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + safe(cell)
