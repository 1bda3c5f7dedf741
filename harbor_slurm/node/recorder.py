"""The resident recorder: one thread that waits on hooks, sources, the kernel log and the uplink."""

import gc
import logging
import math
import select
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from harbor_slurm.config import Settings
from harbor_slurm.errors import BadInput, Refused
from harbor_slurm.evidence import bundle
from harbor_slurm.evidence.orders import RELEASED
from harbor_slurm.node import snapshot, spool, state
from harbor_slurm.node.child import Child, made_in_a_fork
from harbor_slurm.node.collectors import nvml, pcie
from harbor_slurm.node.collectors.registry import is_on
from harbor_slurm.node.courier import Courier
from harbor_slurm.node.gpu_access import REST, GpuAccess
from harbor_slurm.node.hook_socket import DONE, HEARD, Caller, HookSocket
from harbor_slurm.node.jobs import HookCall, OpenJobs
from harbor_slurm.node.observer import Alarm, Observer
from harbor_slurm.node.output_queue import OutputQueue
from harbor_slurm.node.progress_follower import ProgressFollower
from harbor_slurm.node.reports_socket import ReportsSocket
from harbor_slurm.node.ring import Entry, Ring
from harbor_slurm.node.rounds import TURN, Rounds
from harbor_slurm.node.sample import COUNTERS, FULL, LEVELS, Ask
from harbor_slurm.node.source import Source
from harbor_slurm.readers import throughput_formats

log = logging.getLogger(__name__)
CHEAP_COUNTERS = 0.02  # seconds; dearer ones would keep the driver's lock from the job, so they wait for `details`
DEAR_IN_A_ROW = 3  # one slow reading may only mean that the processors were busy
FAULT_HISTORY = 300
SAME_ALARM_AFTER = 300
SEAL_WAITS = 1.0  # for the other collectors; a slower one travels with the next heartbeat
_URGENCY = (spool.ROUTINE, spool.JOB, spool.FAULT)
LATE_CALL = 1.0  # by then the hook has done without us


@dataclass(frozen=True)
class Pace:
    """Seconds between things."""

    tick: float = 2
    heartbeat: float = 20
    attentive: float = 4  # between heartbeats, while an operator is likely to ask for a snapshot
    details: float = 30
    survey: float = 300  # a brief look at the GPUs that no job has
    follow: float = 30  # a running job's output
    seal: float = 600
    rest: float = REST


@dataclass(eq=False)
class _Errand:
    """Readings that something waits for: a hook's snapshot, or one taken because of a fault."""

    kind: str
    call: HookCall | None = None
    caller: Caller | None = None
    started: float = field(default_factory=time.time)
    deadline: float = math.inf
    released: float | None = None  # when its hook was answered
    gpus: list[str] | None = None  # set for an Epilog
    ordered: bool = False  # by an operator, so resting and released GPUs are read too
    unasked: set[Source] = field(default_factory=set)
    unanswered: set[Source] = field(default_factory=set)


class Recorder:
    def __init__(self, settings: Settings, config_path: str, pace: Pace = Pace()) -> None:
        self._settings, self._pace = settings, pace
        node_dir = state.NodeDir(settings.state_dir)
        try:
            node_dir.prepare()
            if state.lock(node_dir.recorder_lock) is None:
                raise Refused(f"a recorder is already running on {settings.state_dir}")
        except OSError as error:
            raise BadInput(f"state_dir: cannot write to {node_dir.root}: {error.strerror}") from None
        self._ring = Ring(node_dir.ring)
        self._observer = Observer(settings, node_dir, resident=True, ring=self._ring)
        self._jobs = OpenJobs(node_dir.jobs, self._observer.boot)
        self._access = GpuAccess(pace.rest)
        self._courier = Courier(settings, config_path)
        self._outputs = OutputQueue(settings, config_path)
        self._follower = ProgressFollower(settings, self._courier.put, throughput_formats.of_the_site(), pace.follow)
        self._hooks = HookSocket(node_dir.endpoint)
        self._reports = None
        if not settings.server:
            try:
                self._reports = ReportsSocket(node_dir.reports_socket, config_path)
            except OSError as error:
                log.warning("only root can ask for reports: %s: %s", node_dir.reports_socket, error)
        self._nvml = Source(nvml.SOURCE, partial(Child, nvml.NvmlCollector))
        self._sysfs = Source(pcie.SOURCE, partial(Child, partial(pcie.PcieCollector, settings.host_root)))
        self._sources = [source for source in (self._sysfs, self._nvml) if is_on(settings, source.name)]
        self._rounds = Rounds(settings, self._observer, pace.tick / Pace.tick)
        self._unsealed: tuple[str, float] | None = None  # the kind of bundle that waits for the rounds, and how long
        self._routine = dict.fromkeys(self._sources, 0)
        self._errands: list[_Errand] = []
        self._alarmed: dict[Alarm, float] = {}
        self._history_sent = 0.0
        self._fault_unsent = False
        self._dear_readings = 0  # of the counters, in a row
        self._ticks = 0
        self._due = dict.fromkeys(("tick", "heartbeat", "attentive", "details", "survey", "seal"), 0.0)

    def run(self, stopped: Callable[[], bool] = lambda: False) -> None:
        self._recover()
        gc.freeze()  # so that the children go on sharing our pages
        log.info("recording %s into %s", self._observer.node, self._settings.state_dir)
        try:
            while not stopped():
                self._turn()
        finally:
            self._hooks.close()
            self._follower.close()
            if self._reports:
                self._reports.close()
            for source in (*self._sources, *self._rounds.sources):
                source.end()
            self._seal(spool.ROUTINE)

    def _recover(self) -> None:
        """What the last recorder saw but never bundled is still in the ring, also from before a reboot."""
        unsealed: list[Entry] = []
        for entry in self._ring.entries():
            if entry.sealed:
                unsealed.clear()
            else:
                unsealed.append(entry)
        observer, boot = self._observer, self._observer.boot
        for entry in unsealed:
            observer.replay(entry)
        if unsealed:
            last = observer.bundle()
            last.boot, last.made, last.recording_since = (
                unsealed[-1].boot,
                unsealed[-1].time,
                unsealed[0].time,
            )
            self._courier.put(bundle.encode(last), spool.JOB if last.boot == boot else spool.FAULT)
            observer.sealed()

    def _turn(self) -> None:
        if self._is_due("tick"):
            self._tick()
        self._advance()
        handlers: list[tuple[int | None, Callable[[], object]]] = [
            *((source.fileno(), partial(self._receive, source)) for source in self._sources),
            *((source.fileno(), partial(self._receive_round, source)) for source in self._rounds.busy),
            (self._observer.kernel_log.fileno(), self._read_kernel_log),
            (self._hooks.fileno(), self._hear_hooks),
            (self._courier.fileno(), self._hear_server),
        ]
        if self._reports:
            handlers.append((self._reports.fileno(), self._reports.accept))
        wake = min([self._due["tick"], *(errand.deadline for errand in self._errands)])
        wake = min(wake, self._unsealed[1]) if self._unsealed else wake
        wake = min(wake, time.monotonic() + TURN) if self._rounds.waits_for_room else wake
        timeout = 0 if self._observer.kernel_log.behind else max(wake - time.monotonic(), 0)
        readable = select.select([fd for fd, _ in handlers if fd is not None], [], [], timeout)[0]
        for fd, handle in handlers:
            if fd in readable:
                handle()
        if self._observer.kernel_log.behind:
            self._read_kernel_log()

    def _is_due(self, what: str) -> bool:
        now = time.monotonic()
        if now < self._due[what]:
            return False
        self._due[what] = now + getattr(self._pace, what)
        return True

    def _tick(self) -> None:
        self._ticks += 1
        self._hooks.publish()
        if self._jobs.reload():
            self._assign_gpus()
        self._read_kernel_log()
        details = self._is_due("details")
        for source in self._sources:
            for sample in source.watch():
                self._raise(self._observer.take(sample, keep=False))
            every_tick = COUNTERS if source is self._nvml and self._dear_readings < DEAR_IN_A_ROW else 0
            # NVML reads the links of a job's GPUs at every tick.
            rests = source is self._sysfs and self._nvml.open and self._ticks % 2
            self._routine[source] |= FULL if details else 0 if rests else LEVELS | every_tick
        self._rounds.tick()
        self._follower.advance(self._jobs.calls)
        if self._is_due("survey"):
            self._start(_Errand("" if self._due["seal"] else spool.ROUTINE))
        if self._is_due("seal") and self._observer.inventory.devices:
            self._seal(spool.ROUTINE)

    def _hear_hooks(self) -> None:
        for call, caller in self._hooks.receive():
            self._hooks.answer(caller, HEARD if call.hook == "epilog" else DONE)
            self._observer.learn_name(call.node)
            self._read_kernel_log()
            errand = _Errand(spool.JOB if call.job else spool.ROUTINE, call)
            if time.time() - call.called > LATE_CALL + (call.called % 1 == 0):
                self._late(call)
                self._hooks.answer(caller, DONE)
                continue
            if call.hook == "prolog":
                self._jobs.add(call)
                self._assign_gpus()
            elif call.hook == "unkillable":
                self._raise(self._observer.note_unkillable(call))
            elif call.hook == "epilog":
                self._jobs.discard(call.job)
                self._assign_gpus()
                errand.caller, errand.gpus = caller, self._observer.gpus_of(call)[0]
                errand.deadline = time.monotonic() + max(self._settings.hook_deadline - 1, 0.4)
                self._access.rest(errand.gpus)
                self._nvml.hurry()
            self._start(errand)

    def _late(self, call: HookCall) -> None:
        """We were stopped. The hook ran a one-shot in our place, unless Python is broken too."""
        if call.hook in ("prolog", "epilog"):
            self._observer.mark(call, call.called)
            self._jobs.add(call) if call.hook == "prolog" else self._jobs.discard(call.job)
            self._assign_gpus()

    def _hear_server(self) -> None:
        if (orders := self._courier.receive()) is None:
            return
        for job in orders.ended:  # its Epilog never reached us
            self._jobs.discard(job)
            self._assign_gpus()
        was_released = self._access.released
        self._access.release(orders.hands_off)
        if self._access.released and not was_released:
            self._nvml.end()
            for errand in self._errands:
                errand.unanswered.discard(self._nvml)
                errand.unasked.discard(self._nvml)
            self._start(_Errand(spool.ROUTINE))  # which tells the centre that we have let go
        if orders.snapshot and not any(errand.ordered for errand in self._errands) and self._is_due("attentive"):
            self._start(_Errand(spool.ROUTINE, ordered=True))
        if orders.attentive:
            self._beat_soon()

    def _beat_soon(self) -> None:
        self._due["heartbeat"] = min(self._due["heartbeat"], time.monotonic() + self._pace.attentive)

    def _assign_gpus(self) -> None:
        self._observer.running = {job: self._observer.gpus_of(call)[0] for job, call in self._jobs.calls.items()}
        self._access.assign(self._observer.running)

    def _start(self, errand: _Errand) -> None:
        sources = {source for source in self._sources if errand.gpus != []}  # an Epilog of a job without GPUs
        if self._access.released and not errand.ordered and self._nvml in sources:
            sources.remove(self._nvml)
            self._observer.take(snapshot.unanswered(nvml.SOURCE, RELEASED))
        errand.unasked, errand.unanswered = sources, set(sources)
        self._errands.append(errand)
        if errand.kind:
            self._rounds.want_all()

    def _advance(self) -> None:
        for source in self._sources:
            if source.hung or source.stalled > self._settings.hook_deadline:  # nothing waits for it
                for errand in self._errands:
                    errand.unanswered.discard(source)
                    if errand.gpus is not None and source is self._nvml and source.hung:
                        source.end()
            if source.ready() and (ask := self._next_ask(source)):
                source.ask(ask)
        for errand in list(self._errands):
            if not errand.unanswered or time.monotonic() >= errand.deadline:
                self._finish(errand)
        hook_waits = any(errand.caller for errand in self._errands)
        if not hook_waits:
            self._rounds.advance()
            if self._unsealed and (self._rounds.settled or time.monotonic() >= self._unsealed[1]):
                self._seal(self._unsealed[0])
        if not hook_waits and not self._unsealed:
            self._outputs.advance()
        if self._fault_unsent and not hook_waits:
            self._send_fault()
        if self._courier.ready() and not hook_waits:
            if self._is_due("heartbeat"):
                self._courier.start(bundle.encode(self._observer.bundle(list(self._jobs.calls))))
            elif self._courier.has_mail:
                self._courier.start(None)

    def _next_ask(self, source: Source) -> Ask | None:
        """Which GPUs to touch is decided now, not when the wish arose: a job may have ended since."""
        inventory, held = self._observer.inventory, self._access.held
        waiting = [errand for errand in self._errands if source in errand.unasked]
        epilogs = [errand for errand in waiting if errand.gpus is not None]
        awake = self._access.awake(inventory.gpus())
        if epilogs:
            depth, gpus = COUNTERS, sorted({place for errand in epilogs for place in errand.gpus or ()})
            ask = Ask(depth, gpus, held, inventory.roll)
        elif waiting:
            if source is self._nvml and not inventory.gpus() and self._sysfs.asked:
                return None  # sysfs first, so that a GPU that NVML cannot open has an address
            ask = Ask(FULL, None if any(one.ordered for one in waiting) else awake, held, inventory.roll)
        elif self._routine[source] and (source is not self._nvml or held or source.open):
            ask = Ask(self._routine[source], held if source is self._nvml else awake, held, inventory.roll)
        else:
            return None
        for errand in epilogs or waiting:
            errand.unasked.discard(source)
        self._routine[source] = 0
        return ask

    def _receive(self, source: Source) -> None:
        asked, sample = source.asked, source.receive()
        if sample is None or asked is None:
            return
        served = [one for one in self._errands if source in one.unanswered and source not in one.unasked]
        known = self._observer.inventory.gpus()
        for errand in served:
            errand.unanswered.discard(source)
            if errand.caller and not errand.unanswered:  # the readings are safe with us, so the hook need not wait
                self._release(errand)
        self._raise(self._observer.take(sample, keep=any(errand.kind for errand in served)))
        if asked.depth == FULL or known != self._observer.inventory.gpus():
            self._assign_gpus()
        if source is self._nvml:
            if asked.depth & COUNTERS and sample.counter_seconds:
                self._dear_readings = 0 if sample.counter_seconds < CHEAP_COUNTERS else self._dear_readings + 1
            if not asked.keep:
                source.end()  # the next child loads the library afresh, which a driver upgrade needs

    def _receive_round(self, source: Source) -> None:
        late = self._rounds.is_awaited(source) and not self._unsealed and not self._errands
        self._raise(self._rounds.receive(source))
        if late and self._rounds.settled:  # a job's report should not wait for the next heartbeat
            self._due["heartbeat"] = 0

    def _release(self, errand: _Errand) -> None:
        if errand.caller and errand.released is None:
            errand.released = time.time()
            self._hooks.answer(errand.caller, DONE)

    def _finish(self, errand: _Errand) -> None:
        self._errands.remove(errand)
        if errand.caller:
            if self._nvml in errand.unanswered:
                self._nvml.end()  # a late reading is worth less than the reset that it could block
            for source in errand.unanswered:
                self._observer.take(snapshot.unanswered(source.name, f"{source.name} did not answer in time"))
            self._release(errand)
            assert errand.call
            self._outputs.add(errand.call)
            self._read_kernel_log()
        if errand.call and errand.call.hook in ("prolog", "epilog"):
            self._observer.mark(errand.call, errand.released + 0.001 if errand.released else errand.started - 0.0001)
        if errand.kind:
            kind, by = self._unsealed or (errand.kind, time.monotonic() + SEAL_WAITS)
            self._unsealed = max(kind, errand.kind, key=_URGENCY.index), by

    def _read_kernel_log(self) -> None:
        self._raise(self._observer.read_kernel_log())

    def _raise(self, alarms: list[Alarm]) -> None:
        """A new sign of a fault leaves at once, with the minutes before it; a snapshot follows."""
        now = time.monotonic()
        self._alarmed = {alarm: at for alarm, at in self._alarmed.items() if now - at < SAME_ALARM_AFTER}
        if set(alarms) - self._alarmed.keys():
            log.info("a sign of a fault: %.300r", alarms[0])
            self._alarmed |= dict.fromkeys(alarms, now)
            if not any(errand.kind == spool.FAULT for errand in self._errands):
                self._start(_Errand(spool.FAULT))
                self._fault_unsent = True

    def _send_fault(self) -> None:
        since, self._history_sent = max(time.time() - FAULT_HISTORY, self._history_sent), time.time()
        self._seal(spool.FAULT)
        history = made_in_a_fork(lambda: bundle.encode(self._observer.history(self._ring.entries(since))))
        self._courier.put(history, spool.FAULT)
        self._fault_unsent = False
        self._beat_soon()  # the reply will tell whether an operator is likely to ask

    def _seal(self, kind: str) -> None:
        kind, self._unsealed = max(kind, self._unsealed[0] if self._unsealed else kind, key=_URGENCY.index), None
        self._courier.put(bundle.encode(self._observer.bundle()), kind)
        self._observer.sealed()
