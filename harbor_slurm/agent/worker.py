"""The detached half of a one-shot hook: reads the other sources, spools a bundle and sends the spool."""

import os
import signal
import syslog
from contextlib import suppress

from harbor_slurm import config
from harbor_slurm.agent import spool, state, uplink
from harbor_slurm.agent.bundle_builder import Alarm, BundleBuilder
from harbor_slurm.agent.collect_once import SinglePass
from harbor_slurm.agent.jobs import HookCall, OpenJobs
from harbor_slurm.agent.output.queue import OutputQueue
from harbor_slurm.collectors.child import fork_alone
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.nvidia import nvml
from harbor_slurm.model import bundle
from harbor_slurm.util import disk
from harbor_slurm.util.errors import HarborError, Unreachable

TIME_LIMIT = 190
SOON, PATIENCE = 1.5, 68  # seconds for the quick sources, and then for the slowest
SENDING = 80


def run(config_path: str, words: list[str], nvml_samples: list[Sample], started: float) -> None:
    signal.alarm(TIME_LIMIT)
    os.umask(0o022)
    try:
        if call := HookCall.parse(words):
            os.environ["HARBOR_CONFIG"] = config_path  # the site's patterns lie beside it
            settings = config.load()
            readings = SinglePass(settings, state.NodeDir(settings.state_dir), with_gpus=False, alone=True)
            unspooled = _record(settings, call, [*readings.collect(SOON), *nvml_samples], started, marks=True)
            if call.hook == "epilog":
                _have_the_output_read(settings, config_path, call)
            if readings.unfinished:  # a slow source must not hold back what the others have read
                del unspooled[: uplink.send(settings, config_path, None, unspooled).unspooled_sent]
                unspooled += _record(settings, call, readings.finish(PATIENCE), started, marks=False)
            if trouble := uplink.send_patiently(settings, config_path, unspooled, SENDING):
                raise Unreachable(trouble)
    except (HarborError, OSError) as error:
        syslog.openlog("harbor")
        syslog.syslog(syslog.LOG_WARNING, f"{words[0]} hook: {error}")


def _record(
    settings: config.Settings, call: HookCall, samples: list[Sample], started: float, marks: bool
) -> list[bytes]:
    """Returns what could not be spooled."""
    node_dir = state.NodeDir(settings.state_dir)
    turn = None
    with suppress(OSError):
        node_dir.prepare()
        turn = disk.lock(node_dir.worker_lock, wait=True)
    builder = BundleBuilder(settings, node_dir)
    builder.learn_name(call.node)
    builder.hear(call)
    alarms = [alarm for sample in samples for alarm in builder.take(sample)]
    alarms += builder.catch_up_on_kernel_log()
    if marks:
        alarms += _mark(builder, OpenJobs(node_dir.jobs, builder.boot), call, samples, started)

    data = bundle.encode(builder.bundle())
    kept = spool.Spool.of(settings).keeps(data, spool.FAULT if alarms else spool.JOB if call.job else spool.ROUTINE)
    if kept:
        builder.sealed()
    if turn is not None:
        os.close(turn)
    return [] if kept else [data]


def _mark(builder: BundleBuilder, jobs: OpenJobs, call: HookCall, samples: list[Sample], started: float) -> list[Alarm]:
    if call.hook == "prolog":
        builder.mark(call, started - 0.001)
    elif call.hook == "epilog":
        builder.mark(
            call, max((sample.time for sample in samples if sample.source == nvml.SOURCE), default=started) + 0.001
        )
    if call.bounds_a_stay:
        jobs.note(call)
    return builder.note_unkillable(call) if call.hook == "unkillable" else []


def _have_the_output_read(settings: config.Settings, config_path: str, call: HookCall) -> None:
    """In a fork, since its claim may have to wait."""
    with suppress(OSError):
        if fork_alone() == 0:
            try:
                signal.alarm(TIME_LIMIT)
                outputs = OutputQueue(settings, config_path)
                outputs.add(call)
                outputs.finish()
            finally:
                os._exit(0)
