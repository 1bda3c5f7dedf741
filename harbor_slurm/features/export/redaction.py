"""Takes tenants' names, paths and log text out of a case.

The case is built again from the fields that are listed here, so a new field stays out until someone lists it.
"""

import builtins
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from msgspec import Struct

from harbor_slurm.diagnosis.process_names import REDACTED, for_a_vendor
from harbor_slurm.features.export.aliases import Aliases, renamed
from harbor_slurm.model.case import Case
from harbor_slurm.model.records import Event, Gap, Part, Scalar
from harbor_slurm.model.run import Run
from harbor_slurm.model.signature import Signature
from harbor_slurm.model.signature_conditions import EventSeen
from harbor_slurm.model.speed import Speed

S = TypeVar("S", bound=Struct)
_SAFE_LABELS = frozenset(
    "name uuid serial model index minor pci numa mig version vbios firmware layer role interface server guid".split()
)
# By source or event: the fields that Harbor itself words, or that name hardware.
_SAFE_FIELDS = {
    "kernel": ("pci", "function", "severity", "scope"),
    "kernel.xid": ("unit", "info", "status", "registers"),
    "kernel.cable_error": ("why",),
    "bmc.logged": ("trouble", "kind", "name"),
    "peers.other_version": ("version", "usual"),
    "slurm.ended": ("state", "how", "limit"),
    "slurm.step_failed": ("step", "how"),
    "slurm.node_down": ("how",),
    "job.slowdown": ("change",),
    "job.stalled": ("lasted", "how"),
    "job.fabric_unused": ("before",),
    "job.far_from_its_gpus": ("gpus_numa",),
}
_NAMES_NOBODY = ("", "a signal", "root, or by Slurm itself")
_PYTHONS_ERRORS = frozenset(name for name in vars(builtins) if name.endswith(("Error", "Exception")))
# The gaps whose reasons Harbor itself words.
_SAFE_GAPS = (
    "evidence",
    "hooks",
    "history",
    "allocation",
    "readings",
    "accounting",
    "speed",
    "GPUs",
    "detail",
)


def only(record: S, kept: str, **changed: object) -> S:
    """Returns a copy with the fields named in `kept` and `changed`, and every other field at its default."""
    return type(record)(**{name: getattr(record, name) for name in kept.split()}, **changed)


class EventRedactor:
    """Takes the text out of events, and leaves whatever a signature tests."""

    def __init__(self, signatures: Sequence[Signature], kernel_lines: bool = False) -> None:
        self._kernel_lines = kernel_lines
        self._tested: dict[tuple[str, str], set[Scalar]] = defaultdict(set)
        self._stand_ins: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for signature in signatures:
            for condition in (*signature.conditions, *(signature.unless.walk() if signature.unless else ())):
                if isinstance(condition, EventSeen):
                    for key, values in (*condition.where.items(), *condition.besides.items()):
                        self._tested[condition.event, key].update(values)

    def event(self, event: Event) -> Event:
        fields = {key: self._field(event, key, value) for key, value in event.fields.items()}
        quote = for_a_vendor(event.name, event.quote) if self._kernel_lines else None
        return only(event, "part name time count last basis between untied past", fields=fields, quote=quote)

    def _field(self, event: Event, key: str, value: Scalar) -> Scalar:
        if not isinstance(value, str) or value in self._tested[event.name, key] or value in _NAMES_NOBODY:
            return value
        if (event.name, key) == ("job.exception", "type") and value in _PYTHONS_ERRORS:
            return value
        listed = (*_SAFE_FIELDS.get(event.name, ()), *_SAFE_FIELDS.get(event.name.partition(".")[0], ()))
        if event.basis == "machine" and key in listed:
            return value
        # Events are counted by their wording, so different words stay different.
        known = self._stand_ins[event.name, key]
        return known.setdefault(value, f"(redacted {len(known) + 1})" if known else REDACTED)


def redacted(case: Case, aliases: Aliases, signatures: Sequence[Signature], kernel_lines: bool = False) -> Case:
    """Returns the case without a tenant's text. `kernel_lines` keeps those about hardware, less any process's name."""
    case, redactor = renamed(case, aliases, lambda _: True), EventRedactor(signatures, kernel_lines)
    job, serving, speed = case.job, case.serving, case.speed
    return only(
        case,
        "failed ended_as links series expected trust_job_logs as_of slowed_nodes stall trends peer_nodes screened "
        "followed clock_offsets suspended saves",
        job=job
        and only(
            job, "id state nodes raw_id start end gpus exit_code signal failed_step", name=REDACTED, user=REDACTED
        ),
        parts=list(map(_part, case.parts)),
        events=list(map(redactor.event, case.events)),
        earlier=list(map(redactor.event, case.earlier)),
        gaps=list(map(_gap, case.gaps)),
        speed=speed and _speed(speed),
        serving=serving and only(serving, "node before after", model=REDACTED),
        run=case.run and _run(case.run),
        earlier_runs=list(map(_run, case.earlier_runs)),
        sources={
            node: {name: why and REDACTED for name, why in collectors.items()}
            for node, collectors in case.sources.items()
        },
    )


def _speed(speed: Speed) -> Speed:
    kept = "unit basis baseline now slow against runs began ended step slow_seconds loss excuse curve dated"
    return only(speed, f"{kept} usual_busy idled more_work onset", faint=speed.faint and _speed(speed.faint))


def _part(part: Part) -> Part:
    attrs = {key: value for key, value in part.attrs.items() if key in _SAFE_LABELS or not isinstance(value, str)}
    return only(part, "id kind node", attrs=attrs)


def _gap(gap: Gap) -> Gap:
    """Hides a gap's reason unless it is known to be safe, since it may quote a tool's error or a file's name."""
    reason = gap.reason if gap.unsupported or gap.name in _SAFE_GAPS else REDACTED
    return only(gap, "part name since until unsupported blinds", reason=reason)


def _run(run: Run) -> Run:
    return only(run, "id nodes cpus models drivers switches findings time_breakdown end")  # `models` are GPU models
