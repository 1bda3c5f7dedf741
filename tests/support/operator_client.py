"""An operator at a simulated fleet: the server's own operations, with no Slurm behind them."""

import json

import msgspec

from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.nodes.api import FleetQuery
from harbor_slurm.features.verify.api import SnapshotQuery, VerifyRequest


def verdict_on(diagnoser, node):
    return conclude(diagnoser.examine(diagnoser.nodes([node])))


class OperatorClient:
    def __init__(self, fleet):
        self.fleet = fleet

    def ask(self, operation, request, uid=0):
        self.fleet.store.attempts.put(self.fleet.accounting.attempts)  # polls go by the real clock
        return msgspec.to_builtins(self.fleet.handle(operation, uid, msgspec.json.encode(request)))

    def incidents(self, uid=0, **query):
        return json.loads(self.ask("incidents", IncidentQuery(json=True, **query), uid)["text"])

    def text(self, uid=0, **query):
        return " ".join(self.ask("incidents", IncidentQuery(**query), uid)["text"].split())

    def outlines(self):
        """Of every incident there has been."""
        return [
            " ".join(
                filter(
                    None, [incident["state"], *(incident["finding"][key] for key in ("signature", "node", "device"))]
                )
            )
            for incident in self.incidents(since=0)
        ]

    def actions(self, incident=1):
        return [entry["action"] for entry in self.incidents(id=incident)[0]["history"]]

    def act(self, node, action="drain", **fields):
        self.fleet.now += 1
        intent = DrainIntent(node, "words", len(self.fleet.machines), [], action=action, **fields)
        self.ask("drain-outcome", DrainOutcome(self.ask("drain-intent", intent)))

    def verify(self, *nodes, **fields):
        self.fleet.now += 1
        asked = self.ask("snapshots", SnapshotQuery(list(nodes)))["asked"]
        self.fleet.run(5, nodes)
        answer = self.ask("verify", VerifyRequest(list(nodes), asked=asked, last_try=True, **fields))
        return answer["verification"] | {"text": " ".join(answer["text"].split())}

    def excluded(self):
        return self.ask("nodes", FleetQuery(exclude_list=True), uid=1234)["text"].strip()

    def job(self, number, nodes, state="COMPLETED", during=lambda: None, output="", **fields):
        attempt = self.fleet.start(number, nodes, **fields)
        self.fleet.run(30, nodes)
        during()
        self.fleet.run(30, nodes)
        self.fleet.end(attempt, state, int(state == "FAILED"), output=output)
        return attempt

    def narrow(self, node="n2", gpu=3, width=4):
        self.fleet.machines[node].gpus[gpu].width = width
        self.fleet.run(10)
        self.incidents()

    def double_bit_error(self, job=7, node="n2", process="", **fields):
        """It ends a job. `process` is what the kernel's line says of one."""

        def strike():
            machine = self.fleet.machines[node]
            machine.gpus[0].uncorrectable += 1
            machine.xid(0, 48, f"{process}An uncorrectable double bit error (DBE) has been detected on GPU")

        return self.job(job, [node], "FAILED", strike, **fields)
