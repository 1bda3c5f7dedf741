"""`harbor export`."""

from typing import Any

import msgspec

from harbor_slurm import __version__
from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.export import pack_files, site_signatures
from harbor_slurm.features.export.api import ExportRequest
from harbor_slurm.features.export.disclosure import withhold
from harbor_slurm.features.export.subjects import Subject, Subjects
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.selection import Selection
from harbor_slurm.features.operations import as_json, parse
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.pack import CASE, SIGNATURES, Conclusion, Listed, Manifest
from harbor_slurm.render import pages
from harbor_slurm.util.errors import BadInput


def pack(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    request, notes = parse(body, ExportRequest), list[str]()
    context.diagnoser.follow_the_sites_files()
    subject = _subject(context, caller, request, notes)
    signatures = context.diagnoser.signatures
    redact = subject.kind != "job" if request.redact is None else request.redact
    withhold(context.store, subject, signatures, caller, redact)
    manifest = Manifest(
        harbor=__version__,
        made=iso(context.clock()),
        kind=subject.kind,
        subject=subject.name,
        redacted=redact,
        cases=[
            Listed(f"cases/{n}", judged.title, Conclusion.of(judged.diagnosis))
            for n, judged in enumerate(subject.cases, 1)
        ],
        notes=subject.notes,
    )
    site = site_signatures.that_bear_on((judged.case for judged in subject.cases), signatures)
    cases = list(zip(manifest.cases, subject.cases, strict=True))
    texts = {
        "report.html": pages.render(
            "export/pack", manifest=manifest, cases=cases, history=subject.chronicle, site=site
        )
    }
    if subject.chronicle:
        texts["history.json"] = as_json(subject.chronicle)
    if site.own or site.disabled:
        texts[SIGNATURES] = as_json(site_signatures.as_written(site))
    files = {name: text.encode() for name, text in texts.items()}
    for listed, judged in cases:
        files[f"{listed.folder}/{CASE}"] = msgspec.json.encode(judged.case) + b"\n"
        files[f"{listed.folder}/diagnosis.json"] = as_json(judged.diagnosis).encode()
        for name, text in pack_files.tables(judged.case, judged.diagnosis).items():
            files[f"{listed.folder}/{name}"] = text.encode()
    archive = pack_files.archive(manifest, files, context.clock())
    return {"archive": archive, "manifest": manifest, "notes": notes + subject.notes}


def _subject(context: Context, caller: Caller, request: ExportRequest, notes: list[str]) -> Subject:
    if [request.job, request.incident, request.node].count(None) != 2:
        raise BadInput("a pack is of one job, incident or node")
    subjects = Subjects(context.store, context.diagnoser, context.settings.expected)
    if request.job is not None:
        query = JobQuery(ids=[request.job], since=request.since, until=request.until)
        return subjects.job(Selection(context.store, context.correlator, caller, query, notes).choose()[0])
    caller.must_be_admin("export an incident or a node")
    context.catch_up()
    if request.incident is not None:
        return subjects.incident(request.incident)
    return subjects.node(request.node or "", request.since, request.until)
