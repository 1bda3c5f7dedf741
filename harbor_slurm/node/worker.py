"""The detached half of a one-shot hook: reads the other sources, spools a bundle and sends the spool."""

import os
import signal
import syslog
import time
from contextlib import suppress

from harbor_slurm import config
from harbor_slurm.errors import HarborError
from harbor_slurm.evidence import bundle
from harbor_slurm.node import snapshot, spool, state, uplink
from harbor_slurm.node.child import HUNG_AFTER, Child
from harbor_slurm.node.collectors import pcie
from harbor_slurm.node.jobs import HookCall, OpenJobs
from harbor_slurm.node.observer import Observer
from harbor_slurm.node.output_queue import OutputQueue
from harbor_slurm.node.sample import Ask, Sample

TIME_LIMIT = 120


def run(config_path: str, words: list[str], nvml_samples: list[Sample], started: float) -> None:
    signal.alarm(TIME_LIMIT)
    os.umask(0o022)
    try:
        if call := HookCall.parse(words):
            settings = config.load(config_path)
            unspooled = _record(settings, call, nvml_samples, started)
            if call.hook == "epilog":
                outputs = OutputQueue(settings, config_path)
                outputs.add(call)
                outputs.advance()
            _send(settings, config_path, unspooled)
    except (HarborError, OSError) as error:
        syslog.openlog("harbor")
        syslog.syslog(syslog.LOG_WARNING, f"{words[0]} hook: {error}")


def _record(settings: config.Settings, call: HookCall, nvml_samples: list[Sample], started: float) -> list[bytes]:
    """Returns what could not be spooled."""
    node_dir = state.NodeDir(settings.state_dir)
    child = Child(lambda: pcie.PcieCollector(settings.host_root))
    child.ask(Ask())
    samples = snapshot.finish(child, pcie.SOURCE, HUNG_AFTER) + nvml_samples

    turn = None
    with suppress(OSError):
        node_dir.prepare()
        turn = state.lock(node_dir.worker_lock, wait=True)
    observer = Observer(settings.host_root, node_dir)
    observer.learn_name(call.node)
    alarms = [alarm for sample in samples for alarm in observer.take(sample)]
    alarms += observer.catch_up_on_kernel_log()
    jobs = OpenJobs(node_dir.jobs, observer.boot)
    if call.hook == "prolog":
        observer.mark(call, started - 0.001)
        jobs.add(call)
    elif call.hook == "epilog":
        observer.mark(call, max(sample.time for sample in nvml_samples) + 0.001)
        jobs.discard(call.job)
    elif call.hook == "unkillable":
        alarms += observer.note_unkillable(call)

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


def _send(settings: config.Settings, config_path: str, unspooled: list[bytes]) -> None:
    """One sender at a time. It looks at the spool again after it lets go, so that nothing is left behind."""
    node_dir = state.NodeDir(settings.state_dir)
    if unspooled:
        uplink.send(settings, config_path, None, unspooled)
        return
    waiting = spool.Spool(node_dir.spool, settings.spool_mib).waiting
    give_up = time.monotonic() + TIME_LIMIT - 2 * uplink.TIMEOUT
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
