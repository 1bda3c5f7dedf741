"""The detached half of a one-shot hook. It runs the other collectors, spools a bundle and sends the spool."""

import os
import signal
import syslog
from contextlib import suppress

from harbor_slurm import config
from harbor_slurm.agent import spool, state, uplink
from harbor_slurm.agent.bundle_builder import Alarm, BundleBuilder
from harbor_slurm.agent.collect_once import SinglePass
from harbor_slurm.agent.jobs import OpenJobs
from harbor_slurm.agent.output.queue import OutputQueue
from harbor_slurm.collectors.child import fork_alone
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.model import bundle
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util import disk
from harbor_slurm.util.errors import HarborError, Unreachable

TIME_LIMIT = 190  # seconds, for all of it
SOON, SLOWEST = 1.5, 68  # seconds for the quick sources, and then for the slowest
SENDING = 80  # seconds of tries to reach the server


def run(config_path: str, words: list[str], gpu_samples: list[Sample], started: float) -> None:
    """Finishes the work of a hook that has been released. An error goes to syslog, since nobody reads its output."""
    signal.alarm(TIME_LIMIT)
    os.umask(0o022)
    try:
        if call := job_runtime().parse_event(words):
            os.environ["HARBOR_CONFIG"] = config_path  # the site's patterns lie beside it
            settings = config.load()
            readings = SinglePass(settings, state.NodeDir(settings.state_dir), with_gpus=False, alone=True)
            unspooled = _record(settings, call, [*readings.collect(SOON), *gpu_samples], started, first=True)
            if call.hook == "epilog":
                _have_the_output_read(settings, config_path, call)
            if readings.unfinished:  # a slow source must not hold back what the others have read
                del unspooled[: uplink.send(settings, config_path, None, unspooled).unspooled_sent]
                unspooled += _record(settings, call, readings.finish(SLOWEST), started, first=False)
            if trouble := uplink.send_patiently(settings, config_path, unspooled, SENDING):
                raise Unreachable(trouble)
    except (HarborError, OSError) as error:
        syslog.openlog("harbor")
        syslog.syslog(syslog.LOG_WARNING, f"{words[0]} hook: {error}")


def _record(
    settings: config.Settings, call: JobEvent, samples: list[Sample], started: float, first: bool
) -> list[bytes]:
    """Spools a bundle of these samples, with the job's event if it is the `first`. Returns it if the disk is full."""
    node_dir = state.NodeDir(settings.state_dir)
    lock = None
    with suppress(OSError):
        node_dir.prepare()
        lock = disk.lock(node_dir.worker_lock, wait=True)
    builder = BundleBuilder(settings, node_dir)
    builder.learn_name(call.node)
    builder.learn_from(call)
    alarms = [alarm for sample in samples for alarm in builder.take(sample)]
    alarms += builder.catch_up_on_kernel_log()
    if first:
        alarms += _note_event(builder, OpenJobs(node_dir.jobs, builder.boot), call, samples, started)

    data = bundle.encode(builder.bundle())
    kept = spool.Spool.of(settings).keeps(data, spool.FAULT if alarms else spool.JOB if call.job else spool.ROUTINE)
    if kept:
        builder.flushed()
    if lock is not None:
        os.close(lock)
    return [] if kept else [data]


def _note_event(
    builder: BundleBuilder, jobs: OpenJobs, call: JobEvent, samples: list[Sample], started: float
) -> list[Alarm]:
    if call.hook == "prolog":
        builder.add_hook_event(call, started - 0.001)
    elif call.hook == "epilog":
        builder.add_hook_event(
            call, max((sample.time for sample in samples if sample.source in GPU_SOURCES), default=started) + 0.001
        )
    if call.starts_or_ends_a_job:
        jobs.note(call)
    return builder.note_unkillable(call) if call.hook == "unkillable" else []


def _have_the_output_read(settings: config.Settings, config_path: str, call: JobEvent) -> None:
    """Has the job's output read, in a fork, since its claim may have to wait."""
    with suppress(OSError):
        if fork_alone() == 0:
            try:
                signal.alarm(TIME_LIMIT)
                outputs = OutputQueue(settings, config_path)
                outputs.add(call)
                outputs.finish()
            finally:
                os._exit(0)
