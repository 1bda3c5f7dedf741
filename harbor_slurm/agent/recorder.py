"""The resident recorder: one thread that waits on hooks, collectors, the kernel log and the uplink."""

import gc
import logging
import select
import time
from collections.abc import Callable
from functools import partial

from harbor_slurm.agent import spool, state
from harbor_slurm.agent.bundle_builder import Alarm, BundleBuilder
from harbor_slurm.agent.collector_scheduler import START_GAP, CollectorScheduler
from harbor_slurm.agent.gpu_access import GpuAccess
from harbor_slurm.agent.gpu_watch import GpuWatch, SnapshotRequest
from harbor_slurm.agent.intervals import Intervals, Schedule
from harbor_slurm.agent.jobs import OpenJobs
from harbor_slurm.agent.output import sizes
from harbor_slurm.agent.output.progress_follower import ProgressFollower
from harbor_slurm.agent.output.queue import OutputQueue
from harbor_slurm.agent.reports_socket import ReportsSocket
from harbor_slurm.agent.ring import Ring
from harbor_slurm.agent.source import Source
from harbor_slurm.agent.upload_scheduler import UploadScheduler
from harbor_slurm.agent.uploader import Uploader
from harbor_slurm.config import Settings
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.schedulers.runtime import Caller, JobEvent
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util import disk
from harbor_slurm.util.errors import BadInput, Refused

log = logging.getLogger(__name__)
SAME_ALARM_AFTER = 300  # seconds before the same alarm causes another upload
CATCH_UP = 10.0  # seconds for which the end of a job is held back while the kernel log is still being read
LATE_CALL = 1.0  # seconds after which a hook stops waiting, and runs a one-shot instead


class Recorder:
    """Records this node's evidence. Only one can exist for a state folder."""

    def __init__(self, settings: Settings, config_path: str, intervals: Intervals | None = None) -> None:
        intervals = intervals or Intervals()
        self._state_dir, self._schedule = settings.state_dir, Schedule(intervals)
        node_dir = state.NodeDir(settings.state_dir)
        try:
            node_dir.prepare()
            if disk.lock(node_dir.recorder_lock) is None:
                raise Refused(f"a recorder is already running on {settings.state_dir}")
        except OSError as error:
            raise BadInput(f"state_dir: cannot write to {node_dir.root}: {error.strerror}") from None
        ring = Ring(node_dir.ring)
        self._builder = BundleBuilder(settings, node_dir, resident=True, ring=ring)
        self._jobs = OpenJobs(node_dir.jobs, self._builder.boot)
        self._gpus = GpuWatch(settings, self._builder, self._jobs, GpuAccess(intervals.rest), intervals.hung_after)
        self._collectors = CollectorScheduler(settings, self._builder, intervals.tick / Intervals.tick)
        self._uploader = Uploader(settings, config_path, intervals.retry)
        self._upload_scheduler = UploadScheduler(self._builder, ring, self._uploader, self._schedule)
        self._reads_output, self._hook_deadline = settings.read_job_output, settings.hook_deadline
        self._outputs = OutputQueue(settings, config_path)
        self._follower = ProgressFollower(
            settings, self._uploader.put, throughput_formats.of_the_site(), intervals.follow
        )
        self._hooks = job_runtime().events(node_dir.endpoint)
        self._reports = None
        if not settings.server:
            try:
                self._reports = ReportsSocket(node_dir.reports_socket, config_path)
            except OSError as error:
                log.warning("only root can ask for reports: %s: %s", node_dir.reports_socket, error)
        self._alarmed: dict[Alarm, float] = {}
        self._done: list[SnapshotRequest] = []
        self._released_until_a_job = False

    def run(self, stopped: Callable[[], bool] = lambda: False) -> None:
        """Records until `stopped` returns true or an exception comes, and then spools what it still holds."""
        self._upload_scheduler.recover()
        gc.freeze()  # so that the children go on sharing our pages
        log.info("recording %s into %s", self._builder.node, self._state_dir)
        try:
            while not stopped():
                if self._schedule.is_due("tick"):
                    self._tick()
                self._advance()
                self._listen()
        finally:
            self._hooks.close()
            self._follower.close()
            if self._reports:
                self._reports.close()
            for source in (*self._gpus.sources, *self._collectors.sources):
                source.end()
            self._gpus.take_received()
            for request in self._done:
                self._finish(request)
            self._upload_scheduler.flush()

    def _tick(self) -> None:
        """Does the periodic work."""
        schedule = self._schedule
        self._hooks.publish()
        if self._jobs.reload():
            self._gpus.assign()
        self._read_kernel_log()
        self._alarm(self._gpus.tick(schedule.is_due("details")))
        self._collectors.tick()
        self._follower.advance(self._jobs.calls)
        for job in self._follower.with_a_failed_step():
            self._outputs.add_interim(
                self._jobs.calls[job], self._follower.log_paths_of(job), self._follower.files_of(job)
            )
        if schedule.is_due("survey"):
            self._start(SnapshotRequest("" if "flush" in schedule.due else spool.ROUTINE))
        if schedule.is_due("flush") and self._builder.inventory.devices:
            self._upload_scheduler.flush()

    def _advance(self) -> None:
        """Moves on whatever is under way, without blocking."""
        done = self._gpus.advance()
        if any(request.answer for request in done):
            self._alarm(self._gpus.take_received())
            self._read_kernel_log()
        self._done += done
        for request in [request for request in self._done if not self._awaits_the_kernel_log(request)]:
            self._done.remove(request)
            self._finish(request)
        if any(request.answer for request in self._gpus.requests):
            return  # all else can wait for a hook
        self._collectors.advance()
        self._upload_scheduler.advance(list(self._jobs.calls), self._collectors.settled)
        if not (self._upload_scheduler.waiting or self._done):
            self._outputs.advance()

    def _listen(self) -> None:
        """Waits until a descriptor is readable or the next timer runs out, and handles what has come."""
        kernel_log = self._builder.kernel_log
        handlers: list[tuple[int | None, Callable[[], object]]] = [
            *((source.fileno(), partial(self._receive_gpus, source)) for source in self._gpus.sources),
            *((source.fileno(), partial(self._receive_collector, source)) for source in self._collectors.busy),
            (kernel_log.fileno(), self._read_kernel_log),
            (self._hooks.fileno(), self._serve_hooks),
            (self._uploader.fileno(), self._obey_server),
            (self._outputs.fileno(), self._outputs.receive),
        ]
        if self._reports:
            handlers.append((self._reports.fileno(), self._reports.accept))
        wake = min(
            self._schedule.due["tick"],
            self._upload_scheduler.flush_by,
            *(request.deadline for request in self._gpus.requests),
        )
        wake = min(wake, time.monotonic() + START_GAP) if self._collectors.waits_for_room else wake
        timeout = 0 if kernel_log.behind else max(wake - time.monotonic(), 0)
        readable = select.select([fd for fd, _ in handlers if fd is not None], [], [], timeout)[0]
        self._upload_scheduler.follow_the_clock()
        for fd, handle in handlers:
            if fd in readable:
                handle()
        if kernel_log.behind:
            self._read_kernel_log()

    def _serve_hooks(self) -> None:
        """Answers every waiting hook first, so that serving one cannot make the next give up."""
        calls = [(call, caller, self._acknowledge(call, caller)) for call, caller in self._hooks.receive()]
        for call, caller, acknowledged in calls:
            self._builder.learn_name(call.node)
            self._read_kernel_log()
            if call.hook == "prolog":
                self._builder.gpu_assignments.refresh()
            if call.hook == "prolog" and self._released_until_a_job:
                self._gpus.release_for(0)
            if call.starts_or_ends_a_job:
                self._jobs.note(call)
                self._gpus.assign()
            if not acknowledged:  # the hook runs a one-shot in our place, unless Python is broken too
                if call.starts_or_ends_a_job:
                    self._builder.add_hook_event(call, call.called)
                continue
            request = SnapshotRequest(spool.JOB if call.job else spool.ROUTINE, call)
            if call.hook == "unkillable":
                self._alarm(self._builder.note_unkillable(call))
            elif call.hook == "epilog":
                request.answer = caller.release
                self._outputs.add(call, self._follower.log_paths_of(call.job), self._follower.files_of(call.job))
            self._start(request)

    def _acknowledge(self, call: JobEvent, caller: Caller) -> bool:
        """Answers a hook, and returns whether it did.

        A hook that is answered relies on the recorder. One that may have given up gets no answer, so that it surely
        does.
        """
        if time.time() - call.called > LATE_CALL + (call.called % 1 == 0):
            return False
        if self._reads_output:
            sizes.note(call, min(self._hook_deadline - 0.7, sizes.LONGEST_WAIT), caller.keep_waiting)
        if call.hook == "epilog":
            caller.keep_waiting()
        else:
            caller.release()
        return True

    def _obey_server(self) -> None:
        """Takes the uploader's result, and does what the server's reply asks."""
        if (response := self._uploader.receive()) is None:
            return
        for job in response.ended:  # its Epilog never reached us
            self._jobs.discard(job)
            self._gpus.assign()
        self._released_until_a_job = response.until_a_job
        if self._gpus.release_for(0 if response.until_a_job and self._jobs.calls else response.release_gpus_for):
            self._start(SnapshotRequest(spool.ROUTINE))  # which tells the server that we have let go
        under_way = any(request.ordered for request in self._gpus.requests)
        if response.snapshot and not under_way and self._schedule.is_due("fast_heartbeat"):
            self._start(SnapshotRequest(spool.ROUTINE, ordered=True))
        self._follower.report_every = response.progress_every
        if response.fast_heartbeat:
            self._upload_scheduler.heartbeat_soon()

    def _start(self, request: SnapshotRequest) -> None:
        self._gpus.start(request)
        if request.kind:
            self._collectors.want_all()

    def _awaits_the_kernel_log(self, request: SnapshotRequest) -> bool:
        """Returns whether to hold back a job's end.

        It starts the diagnosis, and the cause may be at the end of a flood.
        """
        answered = request.answered
        return answered is not None and self._builder.kernel_log.behind and 0 <= time.time() - answered < CATCH_UP

    def _finish(self, request: SnapshotRequest) -> None:
        """Records the job event of a complete snapshot, and has its bundle sent."""
        if request.call and request.call.starts_or_ends_a_job:
            self._builder.add_hook_event(
                request.call, request.answered + 0.001 if request.answered else request.started - 0.0001
            )
        if request.kind:
            self._upload_scheduler.flush_soon(request.kind)

    def _receive_gpus(self, source: Source) -> None:
        self._alarm(self._gpus.receive(source))

    def _receive_collector(self, source: Source) -> None:
        late = self._collectors.is_awaited(source) and not self._upload_scheduler.waiting and not self._gpus.requests
        self._alarm(self._collectors.receive(source))
        if late and self._collectors.settled:  # a job's report should not wait for the next heartbeat
            self._schedule.due_within("heartbeat", 0)

    def _read_kernel_log(self) -> None:
        self._alarm(self._builder.read_kernel_log())

    def _alarm(self, alarms: list[Alarm]) -> None:
        """Has a new sign of a fault uploaded at once with the minutes before it, and takes a snapshot."""
        if not alarms:
            return
        now = time.monotonic()
        self._alarmed = {alarm: at for alarm, at in self._alarmed.items() if now - at < SAME_ALARM_AFTER}
        if set(alarms) - self._alarmed.keys():
            log.info("a sign of a fault: %.300r", alarms[0])
            self._alarmed |= dict.fromkeys(alarms, now)
            if not any(request.kind == spool.FAULT for request in self._gpus.requests):
                self._start(SnapshotRequest(spool.FAULT))
                self._upload_scheduler.fault_unsent = True
