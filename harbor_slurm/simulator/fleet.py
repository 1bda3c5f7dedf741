"""A simulated fleet on a simulated clock, read by the real collectors into a real store."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from harbor_slurm.client import protocol
from harbor_slurm.config import Settings
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.show import Layout, text_of
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.model.digest import Output
from harbor_slurm.model.job_key import JobKey
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.parsers.redaction.secrets import scrub
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.node import SimulatedNode
from harbor_slurm.simulator.output import SimulatedOutput
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import store_in


class SimulatedFleet:
    """Simulated nodes and a simulated scheduler in front of a real server, all in this process.

    Time passes only in its methods, and starts `ago` seconds before the present. A node that is `fitted_out` has
    adapters, drives, mounts and a BMC besides its GPUs. To make a fault, change an entry of `machines`.
    """

    def __init__(
        self,
        folder: Path,
        names: Sequence[str],
        settings: Settings | None = None,
        ago: float = 20 * 3600,
        fitted_out: bool = False,
    ) -> None:
        self.now = float(int(time.time() - ago))
        self.machines = {name: Machine(folder / name, name, fitted_out=fitted_out, in_process=True) for name in names}
        self.slurm_conf = folder / "slurm/slurm.conf"  # there is none, unless one is written
        self.scheduler = SimulatedScheduler(names, lambda: self.now)
        self.store = store_in(str(folder), durable=False)  # nothing simulated has to outlive a power cut
        self.context = create_context(settings or Settings(), self.store, self.scheduler, lambda: self.now)
        self.nodes: dict[str, SimulatedNode] = {}  # those that are powered on
        self._outputs: dict[JobKey, SimulatedOutput] = {}
        self._gpu_ids: dict[str, str] = {}
        for name in names:
            self.boot(name)

    def boot(self, name: str, resident: bool = True) -> None:
        """Starts or restarts a node. One that is not `resident` has hooks and no recorder."""
        self.nodes[name] = SimulatedNode(self.machines[name], lambda: self.now, self.slurm_conf, resident)

    def power_off(self, name: str) -> None:
        del self.nodes[name]

    def start(self, job: int, nodes: Sequence[str], gpus: Sequence[int] = range(8), **fields: object) -> Attempt:
        """Starts a job and runs its Prolog. `fields` set any other field of the attempt."""
        self.now += 1
        record = {
            "cluster": "simulated",
            "id": str(job),
            "raw_id": job,
            "name": "job",
            "user": "ana",
            "uid": 1000,
        }
        record |= {"state": "RUNNING", "submit": int(self.now), "start": int(self.now), "nodes": list(nodes)}
        attempt = msgspec.convert(record | {"gpus": len(gpus) * len(nodes)} | fields, Attempt)
        self.scheduler.attempts.append(attempt)
        self._gpu_ids[attempt.job_id] = ",".join(map(str, gpus))
        self._hook("prolog", attempt)
        return attempt

    def run(self, seconds: float, nodes: Sequence[str] | None = None, send: bool = True) -> None:
        """Lets time pass, and then has the recorders take a sample. One that is not sent goes with the next."""
        self.now += seconds
        for name in sorted(self.nodes.keys() & set(self.machines if nodes is None else nodes)):
            self._read(name)
            if send:
                self._send(name)

    def work(self, seconds: float, nodes: Sequence[str], every: float = 60) -> None:
        """Lets time pass while those nodes' counters move as under a training job."""
        for left in reversed(range(round(seconds / every))):
            for name in nodes:
                self.machines[name].work(every)
            self.run(every, nodes, send=not left)

    def prints(self, attempt: Attempt, text: str = "") -> None:
        """Has the job print these lines, or none, and its first node look at its output."""
        key, node = attempt.key, attempt.nodes[0]
        if key not in self._outputs:
            self._outputs[key] = SimulatedOutput(self.machines[node].folder / f"slurm-{attempt.id}.out", key[1])
        progress = bundle.JobProgress(*key, self._outputs[key].print_and_read(text, self.now))
        self.deliver(bundle.Bundle(node, "", self.now, 0, progress=[progress]))

    def end(
        self, attempt: Attempt, state: str = "COMPLETED", exit_code: int = 0, down: str | None = None, output: str = ""
    ) -> None:
        """Ends a job, runs its Epilog and uploads its output. `down` names a node that the scheduler lost."""
        self.now += 1
        attempt.state, attempt.exit_code, attempt.end = state, exit_code, int(self.now)
        attempt.down = [NodeDown(down, "Not responding")] if down else []
        attempt.steps.append(Step("batch", "batch", state, attempt.start, attempt.end, attempt.nodes[:1], exit_code))
        self._hook("epilog", attempt)
        digest = scan(f"slurm-{attempt.id}.out", output.encode(), iter(()), of_a_job=True)
        read = bundle.JobOutput(attempt.job_id, self.now, 0, scrub(Output([digest])))
        for name in [name for name in attempt.nodes if name in self.nodes][:1]:
            self.deliver(bundle.Bundle(name, self.nodes[name].boot, self.now, 0, outputs=[read]))

    def deliver(self, sent: bundle.Bundle) -> None:
        """Gives the server a bundle, as an upload would."""
        self.store.intake.add_bundle(bundle.encode(sent), self.now)

    def beat(self, name: str) -> None:
        """Gives the server a heartbeat of this node."""
        self.store.intake.add_heartbeat(bundle.encode(self.nodes[name].bundle()), self.now)

    def ask(self, request: protocol.Request[protocol.Reply], uid: int = 0) -> protocol.Reply:
        """Returns the server's reply to this user, as a command would decode it."""
        reply: protocol.Reply = self._ask(request, request.reply_type(), uid)
        return reply

    def _ask(self, request: protocol.Request[Any], reply_type: type, uid: int) -> Any:
        result = self.handle(request.operation, uid, protocol.encode_request(request))
        return msgspec.json.decode(msgspec.json.encode(result), type=reply_type)

    def handle(self, operation: str, uid: int, body: bytes) -> Any:
        """Returns the server's own result for a request that is already encoded."""
        return self.context.handle(operation, self.context.auth.local_user(uid), body)

    def report(self, query: JobQuery, uid: int = 0, **layout: Any) -> str:
        """Returns what `harbor-job` prints for this user. `layout` may set any field of `Layout`."""
        return text_of(partial(self._ask, uid=uid), query, Layout(**layout))

    def _hook(self, hook: str, attempt: Attempt) -> None:
        for name in sorted(self.nodes.keys() & set(attempt.nodes)):
            self._read(name)
            self.nodes[name].hook(hook, attempt.job_id, self._gpu_ids[attempt.job_id])
            self._send(name)

    def _read(self, name: str) -> None:
        running = [attempt.job_id for attempt in self.scheduler.attempts if not attempt.end and name in attempt.nodes]
        self.nodes[name].read(running)

    def _send(self, name: str) -> None:
        self.deliver(self.nodes[name].flush())
