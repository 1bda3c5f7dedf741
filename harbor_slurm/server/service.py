"""The operations behind both the HTTP server and the single machine's stand-in for it."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from harbor_slurm import config
from harbor_slurm.diagnosis.result import Diagnosis
from harbor_slurm.errors import BadInput, Refused, Unreachable
from harbor_slurm.evidence import bundle
from harbor_slurm.evidence.attempt import Attempt
from harbor_slurm.fleet import drains
from harbor_slurm.fleet.acceptance import accept
from harbor_slurm.fleet.access import Caller
from harbor_slurm.fleet.background import Background, background
from harbor_slurm.fleet.correlator import Correlator
from harbor_slurm.fleet.health import health
from harbor_slurm.fleet.judge import Judge
from harbor_slurm.fleet.selection import Chosen, Selection
from harbor_slurm.reporting import nodes, reports, table
from harbor_slurm.slurm.interface import Accounting
from harbor_slurm.store.attempts import Stored
from harbor_slurm.store.store import Store
from harbor_slurm.telemetry.prometheus import Prometheus
from harbor_slurm.transport.requests import (
    AcceptRequest,
    DrainIntent,
    DrainOutcome,
    FleetQuery,
    JobQuery,
    NodeQuery,
    OutputClaim,
)

T = TypeVar("T")
EPILOG_OVERDUE = 120
CLAIM_LASTS = 30
MOST_BASELINES = 20


class Service:
    def __init__(
        self, settings: config.Settings, store: Store, accounting: Accounting, clock: Callable[[], float] = time.time
    ) -> None:
        self.store = store
        self._settings, self._accounting = settings, accounting
        self._node_uid = config.uid_of(settings, "node_user")
        self.judge = Judge(
            store, settings.expected, clock, Prometheus(settings.prometheus) if settings.prometheus else None
        )
        self.correlator = Correlator(settings, store, accounting, self.judge)
        self._claims: dict[int, tuple[str, float]] = {}
        self._claiming = threading.Lock()
        self._operations: dict[str, Callable[[Caller, bytes], Any]] = {
            "bundle": self._bundle,
            "heartbeat": self._heartbeat,
            "claim-output": self._claim_output,
            "jobs": self._jobs,
            "nodes": self._nodes,
            "background": self._background,
            "accept": self._accept,
            "drain-grounds": self._drain_grounds,
            "drain-intent": self._drain_intent,
            "drain-outcome": self._drain_outcome,
        }

    def handle(self, operation: str, uid: int, body: bytes) -> Any:
        if operation not in self._operations:
            raise Unreachable(f"this server has no operation {operation!r}: is it an older release?")
        return self._operations[operation](Caller(uid, self._settings.admins, self._accounting.slurm_uid), body)

    def _from_a_node(self, caller: Caller) -> None:
        if caller.uid != self._node_uid:
            raise Refused(
                f"evidence is accepted only from node_user ({self._settings.node_user}), not uid {caller.uid}"
            )

    def _bundle(self, caller: Caller, body: bytes) -> dict[str, bool]:
        self._from_a_node(caller)
        try:
            return {"new": self.store.evidence.add_bundle(body, time.time())}
        except bundle.NewerFormat as error:
            raise Unreachable(str(error)) from None  # the node should keep it

    def _heartbeat(self, caller: Caller, body: bytes) -> dict[str, list[int]]:
        self._from_a_node(caller)
        now = time.time()
        heartbeat = self.store.evidence.add_heartbeat(body, now)
        return {"ended": [job for job in heartbeat.jobs if self._long_over(heartbeat.node, job, now)]}

    def _long_over(self, node: str, job: int, now: float) -> bool:
        """A node that missed an Epilog would hold the job's GPUs open for ever."""
        attempts = self.store.attempts.with_raw_id(job)
        if not attempts or not all(attempt.finished for attempt in attempts):
            return False
        marks = [mark.time - self.store.evidence.clock_offset(node) for _, mark in self.store.evidence.marks(node, job)]
        end = max(attempt.end or now for attempt in attempts)
        return end < now - EPILOG_OVERDUE and max(marks, default=0) < end + EPILOG_OVERDUE

    def _claim_output(self, caller: Caller, body: bytes) -> bool:
        """Of a job's nodes, the first to ask reads its output."""
        self._from_a_node(caller)
        claim, now = _parse(body, OutputClaim), time.monotonic()
        with self._claiming:
            self._claims = {job: held for job, held in self._claims.items() if now - held[1] < CLAIM_LASTS}
            return self._claims.setdefault(claim.job, (claim.node, now))[0] == claim.node

    def _jobs(self, caller: Caller, body: bytes) -> dict[str, Any]:
        query = _parse(body, JobQuery)
        table.columns(query.columns)
        selection = Selection(self.store, self.correlator, caller, query)
        chosen = selection.choose()
        baseline = self._baseline(caller, query)
        results = [self._diagnose(one, baseline) for one in chosen]
        flat = [pair for result in results for pair in result]
        if query.json:
            oldest_first = sorted(flat, key=lambda pair: (pair[0].start or float("inf"), pair[0].raw_id))
            text = _json([found for _, found in oldest_first])
        elif not query.ids or query.columns is not None or query.parsable or not query.header:
            text = table.render(flat, query)
        else:
            text = "\n".join(_report(one, result, query) for one, result in zip(chosen, results, strict=True))
        return {"text": text, "notes": selection.notes}

    def _baseline(self, caller: Caller, query: JobQuery) -> list[Stored]:
        if not query.baseline:
            return []
        if not query.ids or any("." in text for text in (*query.ids, *query.baseline)):
            raise BadInput("--baseline compares whole jobs: give a job id on each side, and no step")
        chosen = Selection(self.store, self.correlator, caller, JobQuery(ids=query.baseline)).choose()
        runs = [stored for one in chosen for stored in one.attempts if stored.attempt.start and stored.attempt.finished]
        if not runs:
            raise BadInput(f"job {query.baseline[0]} has not finished a run, so it is no baseline")
        return runs[-MOST_BASELINES:]

    def _diagnose(self, chosen: Chosen, baseline: list[Stored]) -> list[tuple[Attempt, Diagnosis]]:
        attempts = [stored.attempt for stored in chosen.attempts]
        if chosen.step or baseline:
            return [(attempt, self.judge.run(attempt, chosen.step_of(attempt), baseline)) for attempt in attempts]
        return list(zip(attempts, self.judge.attempts(chosen.attempts), strict=True))

    def _nodes(self, caller: Caller, body: bytes) -> dict[str, str]:
        query = _parse(body, FleetQuery)
        known = sorted({*self.store.layout.nodes(), *query.in_slurm})
        if strangers := set(query.nodes) - set(known):
            raise BadInput(f"neither Slurm nor Harbor knows a node {min(strangers)!r}")
        found = health(self.store, self.judge, list(dict.fromkeys(query.nodes)) or known, caller.is_admin)
        if query.exclude_list:
            avoid = nodes.exclude_list(found)
            return {"text": _json({"schema": 1, "exclude": avoid}) if query.json else avoid + "\n"}
        if query.json:
            return {"text": _json(found)}
        return {
            "text": nodes.one(found[0], query.display) if len(query.nodes) == 1 else nodes.fleet(found, query.display)
        }

    def _background(self, caller: Caller, body: bytes) -> Background:
        return background(self.store, self._settings.expected, _parse(body, bundle.Bundle))

    def _accept(self, caller: Caller, body: bytes) -> object:
        _admins_only(caller, "accept a deviation")
        return accept(self.store, self.judge, _parse(body, AcceptRequest), caller.uid)

    def _drain_grounds(self, caller: Caller, body: bytes) -> dict[str, Any]:
        _admins_only(caller)
        query = _parse(body, NodeQuery)
        now, grounds = drains.grounds_for(self.store, self.judge, query.node)
        heard = self.store.evidence.last_heard(query.node)
        text = reports.render("drain", query.display, node=query.node, heard=heard, diagnosis=now, grounds=grounds)
        return {"text": text, "findings": [one.finding for one in grounds]}

    def _drain_intent(self, caller: Caller, body: bytes) -> int:
        _admins_only(caller)
        return drains.register(self.store, _parse(body, DrainIntent), caller.uid)

    def _drain_outcome(self, caller: Caller, body: bytes) -> None:
        _admins_only(caller)
        drains.conclude(self.store, _parse(body, DrainOutcome), caller.uid)


def _report(chosen: Chosen, result: list[tuple[Attempt, Diagnosis]], query: JobQuery) -> str:
    diagnoses = [diagnosis for _, diagnosis in result]
    if not diagnoses:
        return f"Job {chosen.asked} does not match the filters.\n"
    if len({attempt.id for attempt, _ in result if "_" in attempt.id}) > 1:
        return reports.array(chosen.asked, diagnoses, query.display)
    return reports.job(diagnoses, query.display)


def _json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def _admins_only(caller: Caller, action: str = "drain a node") -> None:
    if not caller.is_admin:
        raise Refused(f"only root, SlurmUser and the `admins` of harbor.yaml may {action}")


def _parse(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"the request is malformed: {error}") from None
