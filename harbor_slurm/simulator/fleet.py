"""A simulated fleet on a simulated clock, read by the real collectors into a real store."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.agent.registry import COLLECTORS
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.client import protocol
from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.pcie import PcieCollector
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.config import Settings
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.show import Layout, text_of
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.model.digest import Output
from harbor_slurm.model.job_key import JobKey
from harbor_slurm.parsers.scan import scan
from harbor_slurm.parsers.secrets import scrub
from harbor_slurm.schedulers.slurm import slurm_conf
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.output import SimulatedOutput
from harbor_slurm.simulator.rereading import LastAnswers, LastSamples
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.simulator.standin import InProcess
from harbor_slurm.store.backend import store_in

if TYPE_CHECKING:
    from harbor_slurm.collectors.sample import Collector


@dataclass(frozen=True)
class _Answering(Host):
    """Gives the stand-in tools' answers without starting them."""

    machine: Machine | None = None

    def command(self, tool: str) -> list[str] | None:
        return [tool] if self.machine and any(line.startswith(f"{tool} ") for line in self.machine.answers) else None

    def run(self, watchdog: Watchdog, tool: str, *arguments: str, seconds: float = 0, feed: str = "") -> str:
        line = " ".join([tool, *(word.rpartition("/")[2] for word in arguments)])
        if line == "ipmitool sel time get":
            return time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime())
        if not self.machine or line not in self.machine.answers:
            raise ToolFailed(f"{tool}: no answer")
        return self.machine.answers[line]


class _Unforked(slurm_conf.CachedConf):
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, path: str, node: str) -> slurm_conf.GpuConf | None:
        return slurm_conf.read(str(self._path), node) if self._path.exists() else slurm_conf.GpuConf()


class SimulatedFleet:
    def __init__(
        self,
        folder: Path,
        names: Sequence[str],
        settings: Settings | None = None,
        ago: float = 20 * 3600,
        fitted_out: bool = False,
    ) -> None:
        self.now = float(int(time.time() - ago))
        self.machines = {name: Machine(folder / name, name, fitted_out=fitted_out) for name in names}
        self.slurm_conf = folder / "slurm/slurm.conf"  # there is none, unless one is written
        self.scheduler = self.accounting = SimulatedScheduler(names, lambda: self.now)
        self.store = store_in(str(folder), durable=False)  # nothing simulated has to outlive a power cut
        self.context = create_context(settings or Settings(), self.store, self.scheduler, lambda: self.now)
        self._library, self._watchdog = InProcess(), Watchdog()
        self._observers: dict[str, BundleBuilder] = {}
        self._collectors: dict[str, dict[str, Collector]] = {}
        self._last: dict[str, tuple[LastSamples, LastAnswers]] = {}
        self._outputs: dict[JobKey, SimulatedOutput] = {}
        self._gpu_ids: dict[str, str] = {}
        for name in names:
            self.boot(name)

    def boot(self, name: str) -> None:
        machine = self.machines[name]
        machine.reboot()
        node_dir = NodeDir(str(machine.folder))
        node_dir.prepare()
        self._observers[name] = BundleBuilder(
            Settings(host_root=str(machine.host_root)), node_dir, clock=lambda: self.now, resident=True
        )
        self._observers[name].node = name
        self._observers[name].gres_conf = _Unforked(self.slurm_conf)
        self._collectors[name] = {}
        self._last[name] = LastSamples(machine), LastAnswers(self._library)

    def power_off(self, name: str) -> None:
        del self._observers[name]

    def start(self, job: int, nodes: Sequence[str], gpus: Sequence[int] = range(8), **fields: object) -> Attempt:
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
        """Time passes, and then the recorders take a sample. One that is not sent goes with the next."""
        self.now += seconds
        for name in sorted(self._observers.keys() & set(self.machines if nodes is None else nodes)):
            self._read(name)
            if send:
                self._send(name)

    def work(self, seconds: float, nodes: Sequence[str], every: float = 60) -> None:
        """As `run`, while those nodes' counters move as under a training job."""
        for left in reversed(range(round(seconds / every))):
            for name in nodes:
                self.machines[name].work(every)
            self.run(every, nodes, send=not left)

    def prints(self, attempt: Attempt, text: str = "") -> None:
        """The job prints these lines, or none, and its first node looks at its output."""
        key, node = attempt.key, attempt.nodes[0]
        if key not in self._outputs:
            self._outputs[key] = SimulatedOutput(self.machines[node].folder / f"slurm-{attempt.id}.out", key[1])
        told = bundle.JobProgress(*key, self._outputs[key].look(text, self.now))
        self.deliver(bundle.Bundle(node, "", self.now, 0, progress=[told]))

    def end(
        self, attempt: Attempt, state: str = "COMPLETED", exit_code: int = 0, down: str | None = None, output: str = ""
    ) -> None:
        self.now += 1
        attempt.state, attempt.exit_code, attempt.end = state, exit_code, int(self.now)
        attempt.down = [NodeDown(down, "Not responding")] if down else []
        attempt.steps.append(Step("batch", "batch", state, attempt.start, attempt.end, attempt.nodes[:1], exit_code))
        self._hook("epilog", attempt)
        digest = scan(f"slurm-{attempt.id}.out", output.encode(), iter(()), of_a_job=True)
        read = bundle.JobOutput(attempt.job_id, self.now, 0, scrub(Output([digest])))
        for name in [name for name in attempt.nodes if name in self._observers][:1]:
            self.deliver(bundle.Bundle(name, self._observers[name].boot, self.now, 0, outputs=[read]))

    def deliver(self, sent: bundle.Bundle) -> None:
        self.store.intake.add_bundle(bundle.encode(sent), self.now)

    def beat(self, name: str) -> None:
        self.store.intake.add_heartbeat(bundle.encode(self._observers[name].bundle()), self.now)

    def ask(self, request: protocol.Request[protocol.Reply], uid: int = 0) -> protocol.Reply:
        """Returns the server's reply to this user, as a command would decode it."""
        result = self.handle(request.operation, uid, protocol.encode_request(request))
        return msgspec.json.decode(msgspec.json.encode(result), type=request.reply_type())

    def handle(self, operation: str, uid: int, body: bytes) -> Any:
        """Asks the server as this user would."""
        return self.context.handle(operation, self.context.auth.local_user(uid), body)

    def report(self, query: JobQuery, uid: int = 0, **layout: Any) -> str:
        """Returns what `harbor-job` prints for this user. `layout` may set any field of `Layout`."""
        layout.setdefault("json", query.json)
        return text_of(partial(self.ask, uid=uid), query, Layout(**layout))

    def _hook(self, hook: str, attempt: Attempt) -> None:
        for name in sorted(self._observers.keys() & set(attempt.nodes)):
            self._read(name)
            call = HookCall(hook, self.now, name, attempt.job_id, self._gpu_ids[attempt.job_id], "", "")
            self._observers[name].mark(call, self.now + (0.001 if hook == "epilog" else -0.001))
            self._send(name)

    def _read(self, name: str) -> None:
        machine, builder = self.machines[name], self._observers[name]
        machine.save(in_process=True)
        self._library.show(machine)
        host, kept = _Answering(str(machine.host_root), machine=machine), self._collectors[name]
        for entry in COLLECTORS if machine.fitted_out else ():
            if entry.name not in kept and not entry.why_absent(host):
                kept[entry.name] = entry.make(host)
        samples, answers = self._last[name]
        running = [attempt.job_id for attempt in self.scheduler.attempts if not attempt.end and name in attempt.nodes]
        fresh: dict[str, Collector] = {"sysfs": PcieCollector(host.root), "nvml": answers.collector()}
        for source, collector in (fresh | kept).items():
            ask = ReadRequest(memo=builder.inventory.memos.get(source), jobs=running)
            sample = samples.read(source, partial(collector.read, ask, self._watchdog))
            sample.time = self.now
            builder.take(sample)
        builder.catch_up_on_kernel_log()

    def _send(self, name: str) -> None:
        self.deliver(self._observers[name].bundle())
        self._observers[name].sealed()
