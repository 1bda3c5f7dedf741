"""The server's side of `harbor export`. All redaction happens here, before anything leaves the server."""

import zlib

import msgspec

from harbor_slurm import __version__
from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.export import site_signatures
from harbor_slurm.features.export.api import ExportRequest, PackContents, PackedCase, SiteLibrary
from harbor_slurm.features.export.disclosure import withhold
from harbor_slurm.features.export.subjects import Subject, Subjects
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.render import note
from harbor_slurm.features.jobs.selection import Selection
from harbor_slurm.features.operations import parse
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.pack import Conclusion, Listed, Manifest
from harbor_slurm.util.errors import BadInput


def pack(context: Context, caller: Caller, body: bytes) -> PackContents:
    """Chooses the cases of a pack, and cuts them down to what the caller may see."""
    request, notes = parse(body, ExportRequest), list[str]()
    context.diagnoser.reload_site_files()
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
            Listed(f"cases/{n}", item.title, Conclusion.of(item.diagnosis)) for n, item in enumerate(subject.cases, 1)
        ],
        notes=subject.notes,
    )
    site = site_signatures.that_bear_on((item.case for item in subject.cases), signatures)
    site_library = None
    if site.own or site.disabled:
        own = [signature.id for signature in site.own]
        site_library = SiteLibrary(own, site.disabled, site_signatures.as_written(site))
    cases = [PackedCase(zlib.compress(msgspec.json.encode(item.case), 1), item.diagnosis) for item in subject.cases]
    return PackContents(manifest, cases, subject.history, site_library, notes)


def _subject(context: Context, caller: Caller, request: ExportRequest, notes: list[str]) -> Subject:
    if [request.job, request.incident, request.node].count(None) != 2:
        raise BadInput("a pack is of one job, incident or node")
    subjects = Subjects(context.store, context.diagnoser, context.settings.expected)
    if request.job is not None:
        query = JobQuery(ids=[request.job], since=request.since, until=request.until)
        selection = Selection(context.store, context.correlator, caller, query)
        (chosen,) = selection.choose()
        notes += map(note, selection.notes)
        return subjects.job(chosen)
    caller.must_be_admin("export an incident or a node")
    context.catch_up()
    if request.incident is not None:
        return subjects.incident(request.incident)
    return subjects.node(request.node or "", request.since, request.until)
