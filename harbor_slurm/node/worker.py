"""The detached half of a one-shot hook: reads the other sources, spools a bundle and sends the spool."""

import os
import signal
import syslog
import time
from contextlib import suppress

from harbor_slurm import config
from harbor_slurm.errors import HarborError
from harbor_slurm.evidence import bundle
from harbor_slurm.node import spool, state, uplink
from harbor_slurm.node.collectors import nvml
from harbor_slurm.node.jobs import HookCall, OpenJobs
from harbor_slurm.node.observer import Alarm, Observer
from harbor_slurm.node.one_round import OneRound
from harbor_slurm.node.output_queue import OutputQueue
from harbor_slurm.node.sample import Sample

TIME_LIMIT = 190
SOON, PATIENCE = 1.5, 68  # seconds for the quick sources, and then for the slowest


def run(config_path: str, words: list[str], nvml_samples: list[Sample], started: float) -> None:
    signal.alarm(TIME_LIMIT)
    os.umask(0o022)
    try:
        if call := HookCall.parse(words):
            os.environ["HARBOR_CONFIG"] = config_path  # the site's patterns lie beside it
            settings = config.load()
            readings = OneRound(settings, state.NodeDir(settings.state_dir), with_gpus=False, alone=True)
            unspooled = _record(settings, call, [*readings.collect(SOON), *nvml_samples], started, marks=True)
            if call.hook == "epilog":
                outputs = OutputQueue(settings, config_path)
                outputs.add(call)
                outputs.advance()
            if readings.unfinished:  # a slow source must not hold back what the others have read
                with suppress(HarborError):
                    uplink.send(settings, config_path, None, unspooled)
                unspooled += _record(settings, call, readings.finish(PATIENCE), started, marks=False)
            _send(settings, config_path, unspooled)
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
        turn = state.lock(node_dir.worker_lock, wait=True)
    observer = Observer(settings, node_dir)
    observer.learn_name(call.node)
    alarms = [alarm for sample in samples for alarm in observer.take(sample)]
    alarms += observer.catch_up_on_kernel_log()
    if marks:
        alarms += _mark(observer, OpenJobs(node_dir.jobs, observer.boot), call, samples, started)

    data = bundle.encode(observer.bundle())
    try:
        kind = spool.FAULT if alarms else spool.JOB if call.job else spool.ROUTINE
        spool.Spool(node_dir.spool, settings.spool_mib).put(data, kind)
        observer.sealed()
    except OSError:
        return [data]
    finally:
        if turn is not None:
            os.close(turn)
    return []


def _mark(observer: Observer, jobs: OpenJobs, call: HookCall, samples: list[Sample], started: float) -> list[Alarm]:
    if call.hook == "prolog":
        observer.mark(call, started - 0.001)
        jobs.add(call)
    elif call.hook == "epilog":
        observer.mark(call, max((one.time for one in samples if one.source == nvml.SOURCE), default=started) + 0.001)
        jobs.discard(call.job)
    return observer.note_unkillable(call) if call.hook == "unkillable" else []


def _send(settings: config.Settings, config_path: str, unspooled: list[bytes]) -> None:
    """One sender at a time. It looks at the spool again after it lets go, so that nothing is left behind."""
    node_dir = state.NodeDir(settings.state_dir)
    if unspooled:
        uplink.send(settings, config_path, None, unspooled)
        return
    waiting = spool.Spool(node_dir.spool, settings.spool_mib).waiting
    give_up = time.monotonic() + TIME_LIMIT - SOON - PATIENCE - 2 * uplink.TIMEOUT
    while (turn := state.lock(node_dir.uplink_lock)) is not None:
        try:
            uplink.send(settings, config_path, None)
        except HarborError:
            if time.monotonic() > give_up:
                raise
            time.sleep(uplink.RETRY)
        finally:
            os.close(turn)
        if not settings.server or not waiting() or time.monotonic() > give_up + uplink.RETRY:
            return
