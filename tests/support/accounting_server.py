"""A server that knows some jobs only from Slurm's accounting."""

import json

from harbor_slurm.config import Settings
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.attempt import Attempt, NodeDown
from harbor_slurm.simulator.fleet import SimulatedFleet


class HarborServer:
    def __init__(self, folder, hooked=(), ago=0, fitted_out=False, **settings):
        self.fleet = SimulatedFleet(folder, hooked, Settings(**settings), ago=ago, fitted_out=fitted_out)
        self.diagnoser, self.store = self.fleet.context.diagnoser, self.fleet.store

    def ran(self, number, nodes, start, end, state="FAILED", gpus=4, down=None):
        """Adds a job to the scheduler and to the store. `gpus` is the number on each node."""
        attempt = Attempt("simulated", str(number), number, "train", "ana", 1000, state, int(start), int(start))
        attempt.end, attempt.nodes, attempt.gpus = end and int(end), list(nodes), gpus * len(nodes)
        attempt.exit_code, attempt.down = int(state == "FAILED"), [NodeDown(down, "Not responding")] if down else []
        self.fleet.scheduler.attempts.append(attempt)
        self.store.attempts.put([attempt])
        return attempt

    def diagnosis(self, number):
        return json.loads(self.fleet.report(JobQuery(ids=[str(number)]), json=True))[-1]

    def text(self, number):
        return self.fleet.report(JobQuery(ids=[str(number)]))

    def stored(self, number):
        return json.loads(self.store.attempts.of_family(str(number))[-1].diagnosis)


def findings(diagnosis):
    """Returns whatever a diagnosis holds against the machines."""
    every = filter(None, (diagnosis["cause"], *diagnosis["suspects"], *diagnosis["also"]))
    own = (finding for finding in every if finding["owner"] == "provider" and finding["node"])
    return sorted(" ".join(filter(None, (finding["signature"], finding["node"], finding["device"]))) for finding in own)


def reasons(diagnosis):
    return " / ".join(gap["reason"] for gap in diagnosis["gaps"])
