"""Targets for what reaches the server: requests, bundles, and the answers of sacct and of a BMC."""

import json
import time
import zlib
from contextlib import closing, suppress
from functools import cache

import msgspec
from waitress.adjustments import Adjustments
from waitress.parser import HTTPRequestParser

from harbor_slurm.auth import signing
from harbor_slurm.cases.telemetry import redfish_crawler
from harbor_slurm.config import Settings
from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.features.incidents import render as incident_reports
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.jobs import render as job_reports
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.nodes import render as node_reports
from harbor_slurm.features.nodes.api import HealthQuery
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.plausible import is_possible
from harbor_slurm.model.readings import RATED
from harbor_slurm.render.display import Display
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.server import ingest_queue
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import memory_store
from harbor_slurm.telemetry.redfish import Redfish
from harbor_slurm.util.errors import BadInput, Unreachable
from tests.fuzz.mutations import spoil_tree
from tests.fuzz.target import Target, can_travel, seed_files
from tests.support import redfish as mockup
from tests.support.operator_client import verdict_on

BEGAN = 1_777_888_800  # the seeds' logs are of this hour
LATER = 3 * 86_400


class Story(SimulatedFleet):
    """A job on two nodes fails. Days later one runs well on the first, which is what a bad bundle must not spoil."""

    def __init__(self, folder):
        super().__init__(folder, ["n7", "n8"], ago=time.time() - BEGAN, fitted_out=True)
        self.sent, self.now = [], BEGAN
        self.run(1)
        attempt = self.start(5, ["n7", "n8"])
        self.prints(attempt, "".join(f"step {step} 1840 samples/s\n" for step in range(12)))
        self.machines["n7"].gpus[0].uncorrectable += 1
        self.machines["n7"].xid(0, 48, "An uncorrectable double bit error")
        self.machines["n7"].log("nfs: server filer not responding, still trying")
        self.work(900, ["n7", "n8"], every=300)
        self.end(attempt, "FAILED", 1, output=seed_files("log")[0].decode())
        self.ended, self.first, self.sent = self.now, self.sent, []
        self.now += LATER
        self.machines["n7"].repair()
        self.boot("n7")
        self.end(self.start(6, ["n7"]))

    def deliver(self, sent):
        """Only one part of each kind is kept, since a large bundle finds no more than a small one."""
        kept = {part.id for part in {part.kind: part for part in reversed(sent.parts)}.values()}
        sent = msgspec.json.decode(msgspec.json.encode(sent), type=bundle.Bundle)
        sent.parts = [part for part in sent.parts if part.id in kept]
        sent.links = [link for link in sent.links if {link.a, link.b} <= kept]
        sent.tables = [table for table in sent.tables if table.part in kept]
        sent.gaps = [gap for gap in sent.gaps if gap.part in kept]
        for event in sent.hook_events:
            event.gpus, event.uuids = event.gpus[:1], event.uuids[:1]
        self.sent.append(sent)


@cache
def story(folder):
    return Story(folder / "story")


def bundle_seeds(folder):
    return [msgspec.json.encode(sent) for sent in story(folder).first if sent.node == "n7"]


def wire(data, folder):
    bundle.decode(data)


def server_after(body, folder):
    """Returns a server that has the first job's evidence and then this bundle, which also comes as a heartbeat."""
    fleet, data = story(folder), bundle.HEADER + zlib.compress(body, 1)
    bundle.decode(data)
    scheduler, store = SimulatedScheduler(), memory_store()
    scheduler.attempts, fleet.now = fleet.scheduler.attempts[:1], fleet.ended + 5
    store.attempts.put(scheduler.attempts)
    for sent in fleet.first:
        store.intake.add_bundle(bundle.encode(sent), sent.made)
    for add in (store.intake.receive_heartbeat, store.intake.add_bundle):
        with suppress(BadInput):
            add(data, fleet.now)
    store.intake.flush_heartbeats(fleet.now)
    return create_context(Settings(), store, scheduler, lambda: fleet.now)


def diagnosed(body, folder):
    fleet, context = story(folder), server_after(body, folder)

    def ask(request):
        try:
            reply = context.handle(request.operation, context.auth.local_user(0), msgspec.json.encode(request))
        except BadInput as error:
            raise AssertionError(f"what was accepted now has {request.operation} refused") from error
        return msgspec.json.decode(msgspec.json.encode(reply), type=request.reply_type())

    job_reports.reports(ask(JobQuery(ids=["5"])), Display()).encode()
    node_reports.node(*ask(HealthQuery(["n7"])), Display()).encode()
    incident_reports.report(IncidentQuery(), ask(IncidentQuery()), Display()).encode()
    fleet.now = fleet.sent[-1].made + 5
    context.store.attempts.put(fleet.scheduler.attempts[1:])
    for sent in fleet.sent:
        context.store.intake.add_bundle(bundle.encode(sent), sent.made)
    [later] = msgspec.to_builtins(ask(JobQuery(ids=["6"])).diagnoses)
    for diagnosis in (later, msgspec.to_builtins(verdict_on(context.diagnoser, "n7"))):
        if not _rests_on_a_possible_best(diagnosis["cause"]):
            assert (diagnosis["verdict"], diagnosis["hardware"]) == ("clean", "cleared"), (
                diagnosis["cause"] or diagnosis["gaps"]
            )


def _rests_on_a_possible_best(cause):
    """Nothing can tell a wrong reading that a device could have given from a true one."""
    rated = [item for item in cause["evidence"] if item["name"] in RATED and item["expected"]] if cause else []
    return rated and all(is_possible(item["name"], item["expected"]) for item in rated)


def queued_request(data, folder):
    """What the ingest queue takes for a request, waitress would take for the same one."""
    if whole := ingest_queue.parse(data):
        parser, left = HTTPRequestParser(Adjustments()), data
        while left and not parser.completed:
            left = left[parser.received(left) :]
        assert parser.completed and not (left or parser.error)
        credential = parser.headers[signing.HEADER.upper().replace("-", "_")]
        assert whole == (parser.path.removeprefix("/v1/"), credential, parser.get_body_stream().read())


def _request_seeds(folder):
    head = (
        "POST /v1/{} HTTP/1.0\r\nHost: [::1]:8742\r\n" + signing.HEADER + ": MUNGE:AwQ=:\r\nContent-Length: {}\r\n\r\n"
    )
    return [head.format(name, size).encode() + b"x" * size for name, size in (("bundle", 9), ("claim-output", 0))]


def accounting(data, folder):
    with suppress(Unreachable):
        attempts = sacct.attempts(sacct.rows(data.decode(errors="replace"), sacct.FIELDS, "|"))
        can_travel(attempts, list[Attempt])
        _store().attempts.put(attempts)


@cache
def _store():
    return memory_store()


class _Answered(Redfish):
    """Answers from a document, and so connects to nothing."""

    def _ask(self, target):
        resource = self.resources.get(target.rstrip("/"))
        return 404 if resource is None else 200, None, json.dumps(resource).encode()


def bmc(data, folder):
    with closing(_Answered(RedfishSettings({"n7": "http://127.0.0.1"}), "http://127.0.0.1")) as answered:
        try:
            answered.resources = dict(json.loads(data))
        except (ValueError, TypeError, RecursionError):
            return
        can_travel(redfish_crawler.crawl(answered))


def _bmc_seeds(folder):
    messages = ("Fan 2 RPM is less than the lower critical threshold.", "Multi-bit memory errors", "Fan 2 is restored")
    older = mockup.simulated([mockup.entry(BEGAN, text, SensorNumber=4, SensorType="Fan") for text in messages])
    manager = f"{mockup.ROOT}/Managers/1"
    older[manager] = older[manager]() | {"DateTime": mockup.stamp(BEGAN)}
    older[mockup.LOG] |= {"MaxNumberOfRecords": 3, "OverWritePolicy": "WrapsWhenFull"}
    fan = {"SpeedPercent": {"Reading": 40}, "Thresholds": {"UpperCritical": {"Reading": 90}}, **mockup.status()}
    newer = older | {
        f"{mockup.ROOT}/Chassis/1": {"ThermalSubsystem": mockup.link("/cooling")},
        "/cooling": {"Fans": mockup.link("/fans")},
        "/fans": {"Members": [fan], "Members@odata.nextLink": "/fans?$skip=1"},
    }
    return [json.dumps(tree).encode() for tree in (older, newer)]


TARGETS = [
    Target("wire", wire, lambda _: [bundle.encode(bundle.Bundle("n7", "boot", BEGAN, 1))], raw_share=0.9),
    Target("bundle", diagnosed, bundle_seeds, spoil_tree, raw_share=0, weight=24),
    Target("request", queued_request, _request_seeds),
    Target("sacct", accounting, lambda _: seed_files("sacct")),
    Target("redfish", bmc, _bmc_seeds, spoil_tree, raw_share=0.1, weight=2),
]
