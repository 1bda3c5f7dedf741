"""An operator at a simulated fleet, who asks the server's own operations. No scheduler is told of anything."""

import msgspec

from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.incidents import render as incident_reports
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.nodes.api import ExcludeQuery
from harbor_slurm.features.verify import render as verify_reports
from harbor_slurm.features.verify.api import SnapshotQuery, VerifyRequest
from harbor_slurm.model.load import Measurement
from harbor_slurm.render.display import Display
from harbor_slurm.util import hostlist

BURN_IN = [Measurement(test="gpu-burn", device=f"gpu{index}") for index in range(8)]  # one that went well


def verdict_on(diagnoser, node):
    return conclude(diagnoser.examine(diagnoser.case_of_nodes([node])))


def swap(gpu, other):
    """Puts each of two simulated GPUs in the other's slot."""
    gpu.uuid, other.uuid, gpu.serial, other.serial = other.uuid, gpu.uuid, other.serial, gpu.serial


class OperatorClient:
    def __init__(self, fleet):
        self.fleet = fleet

    def ask(self, request, uid=0):
        """Returns the server's reply, once the store has the scheduler's latest jobs."""
        self.fleet.store.attempts.put(self.fleet.scheduler.attempts)  # polls go by the real clock
        return self.fleet.ask(request, uid)

    def incidents(self, uid=0, **query):
        """Returns what `harbor incidents --json` prints."""
        reply = self.ask(IncidentQuery(**query), uid=uid)
        listed = {"watch": reply.watched, "audit": reply.audit}.get(query.get("listing"), reply.incidents)
        return msgspec.to_builtins(listed)

    def text(self, uid=0, **fields):
        """Returns what `harbor incidents` prints, on one line."""
        query = IncidentQuery(**fields)
        return " ".join(incident_reports.report(query, self.ask(query, uid=uid), Display()).split())

    def outlines(self):
        """Returns the state, signature, node and device of every incident that there has been."""
        incidents = self.ask(IncidentQuery(since=0)).incidents
        findings = ((incident.state, incident.finding) for incident in incidents)
        fields = ((state, finding.signature, finding.node, finding.device) for state, finding in findings)
        return [" ".join(filter(None, words)) for words in fields]

    def actions(self, incident=1):
        return [entry["action"] for entry in self.incidents(id=incident)[0]["history"]]

    def act(self, node, action="drain", **fields):
        """Drains or resumes a node, as far as the server is concerned."""
        self.fleet.now += 1
        intent = DrainIntent(node, "words", len(self.fleet.machines), [], action=action, **fields)
        self.ask(DrainOutcome(self.ask(intent)))

    def verify(self, *nodes, **fields):
        """Returns what `harbor verify --json` prints, with its text report under `text`."""
        self.fleet.now += 1
        asked = self.ask(SnapshotQuery(list(nodes))).asked
        self.fleet.run(5, nodes)
        reply = self.ask(VerifyRequest(list(nodes), asked=asked, last_try=True, **fields))
        text = verify_reports.verification(reply, Display())
        return msgspec.to_builtins(reply.verification) | {"text": " ".join(text.split())}

    def excluded(self):
        return hostlist.compress(self.ask(ExcludeQuery(), uid=1234))

    def job(self, number, nodes, state="COMPLETED", during=lambda: None, output="", **fields):
        """Runs a job for a minute, and calls `during` halfway."""
        attempt = self.fleet.start(number, nodes, **fields)
        self.fleet.run(30, nodes)
        during()
        self.fleet.run(30, nodes)
        self.fleet.end(attempt, state, int(state == "FAILED"), output=output)
        return attempt

    def narrow(self, node="n2", gpu=3, width=4):
        """Sets the width of a GPU's PCIe link, and has the server see it."""
        self.fleet.machines[node].gpus[gpu].width = width
        self.fleet.run(10)
        self.incidents()

    def double_bit_error(self, job=7, node="n2", process="", **fields):
        """Runs a job that such an error ends. `process` is what the kernel's line says of the process."""

        def strike():
            machine = self.fleet.machines[node]
            machine.gpus[0].uncorrectable += 1
            machine.xid(0, 48, f"{process}An uncorrectable double bit error (DBE) has been detected on GPU")

        return self.job(job, [node], "FAILED", strike, **fields)
