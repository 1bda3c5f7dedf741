"""The program that has a job's output read as its owner, and sends the digest. It runs after the hook has returned.

Root never opens a path that the job chose, and takes what the reader returns as bounded, untrusted data.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec

from harbor_slurm import config
from harbor_slurm.agent import uplink
from harbor_slurm.agent.output import claim
from harbor_slurm.agent.output import dumps as output_dumps
from harbor_slurm.agent.output import reader as output_reader
from harbor_slurm.agent.output.files import ReadTask
from harbor_slurm.agent.output.owner import become_owner
from harbor_slurm.agent.output.queue import TASK_VARIABLE
from harbor_slurm.agent.output.reader import Logs
from harbor_slurm.agent.spool import JOB, Spool
from harbor_slurm.collectors import identity
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.model import bundle
from harbor_slurm.model.digest import Output
from harbor_slurm.parsers.log_patterns import pattern_set
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.parsers.speed.throughput_formats import SitePattern
from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.util import buildcache
from harbor_slurm.util.errors import HarborError

SENDING = 50  # seconds of tries to reach the server
MAX_DUMP_BYTES = 256 << 10
T = TypeVar("T")


def collect(settings: config.Settings, task: ReadTask, site: Sequence[SitePattern] = ()) -> bytes | None:
    """Returns a bundle, unless this node has nothing to add to what another reads."""
    if task.interim:
        task.call.called = time.time()
    call, output = task.call, read_as_owner(task, site)
    if not (task.in_charge or output.gaps or any(digest.hits for digest in output.digests)):
        return None
    progress = (
        [bundle.JobProgress(call.job, call.called, output.progress)] if output.progress and not task.interim else []
    )
    output.progress, output.interim = None, task.interim
    read = bundle.JobOutput(call.job, call.called, time.localtime().tm_gmtoff, output)
    boot = identity.boot_id(settings.host_root)
    return bundle.encode(
        bundle.Bundle(call.node, boot, time.time(), time.monotonic(), outputs=[read], progress=progress)
    )


def read_as_owner(
    task: ReadTask, site: Sequence[SitePattern] = (), deadline: float = 20, max_bytes: int = 3 << 20
) -> Output:
    """Reads the logs and the dumps in forks, within `deadline` seconds. What fails or is too large becomes a gap."""
    pattern_set.load("job")  # the owner may have no right to read Harbor's files
    formats = throughput_formats.load(tuple(site))
    call, until = task.call, time.monotonic() + deadline
    logs = _as_owner(call, lambda home: output_reader.read(task, home, formats), Logs, deadline, max_bytes)
    if isinstance(logs, str):
        return Output(
            [], [f"{'it' if task.in_charge else f'its files on {call.node}'} {logs}"], partial=not task.in_charge
        )
    if task.in_charge and not task.interim and (log_paths := logs.log_paths) and log_paths.started:
        # In a fork of their own, since a hung home must not cost the log.
        read_dumps = partial(output_dumps.read, workdir=log_paths.workdir, started=log_paths.started, ended=call.called)
        seconds = max(until - time.monotonic(), deadline / 4)
        dumps = _as_owner(call, read_dumps, Output, seconds, MAX_DUMP_BYTES)
        if isinstance(dumps, str):
            dumps = Output([], [f"its flight-recorder dumps {dumps}"])
        logs.output.digests += dumps.digests
        logs.output.gaps += dumps.gaps
    return logs.output


def _as_owner(call: JobEvent, work: Callable[[str], T], shape: type[T], seconds: float, max_bytes: int) -> T | str:
    """Returns the result of `work`, which is given the owner's home, or else a string that tells why there is none."""
    try:
        reader = Forked(lambda: work(become_owner(call)), shape, seconds, max_bytes)
    except OSError as error:
        return f"could not be read: no process could be started: {error.strerror}"
    if (result := reader.wait()) is not None:
        return result
    if reader.timed_out:
        return f"could not be read within {seconds:.0f} s; a file system may be hung"
    if reader.too_long:
        return f"gave more than the {max_bytes / (1 << 20):g} MiB of findings that a node sends"
    return "could not be read as the job's owner"


def _main(config_path: str) -> None:
    signal.alarm(120)
    os.nice(10)
    with suppress(HarborError, OSError):  # what is spooled, the recorder sends later
        os.environ["HARBOR_CONFIG"] = config_path  # the site's patterns lie beside it
        settings, task = config.load(), msgspec.json.decode(os.environb[TASK_VARIABLE.encode()], type=ReadTask)
        buildcache.keep_in(os.path.join(settings.state_dir, "node/cache"))
        task.may_ask = task.may_ask and claim.one_more_call(settings, task.call)
        if data := collect(settings, task, throughput_formats.of_the_site()):
            unspooled = [] if Spool.of(settings).keeps(data, JOB) else [data]
            uplink.send_patiently(settings, config_path, unspooled, SENDING)


if __name__ == "__main__":
    _main(*sys.argv[1:])
