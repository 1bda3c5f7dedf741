"""After an Epilog, outside the hook: has the job's output read as its owner, and sends the digest.

Root never opens a path that the job chose, and takes what the reader returns as bounded, untrusted data.
"""

import codecs
import os
import select
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from harbor_slurm import config, hostlist
from harbor_slurm.errors import HarborError
from harbor_slurm.evidence import bundle
from harbor_slurm.evidence.digest import Output
from harbor_slurm.node import output_reader, spool, state, uplink
from harbor_slurm.node.child import fork_alone
from harbor_slurm.node.jobs import HookCall
from harbor_slurm.node.owner import become_owner
from harbor_slurm.readers import patterns, throughput_formats
from harbor_slurm.readers.throughput_formats import SitePattern
from harbor_slurm.transport import client
from harbor_slurm.transport.requests import OutputClaim

DEADLINE = 20.0
HEAD_START = 2.0  # for the job's first node, which alone can reach an output file on its own disk
MAX_BYTES = 3 << 20


def collect(settings: config.Settings, call: HookCall, site: Sequence[SitePattern] = ()) -> bytes | None:
    """Returns a bundle, unless another node has taken the job on."""
    if not _is_our_turn(settings, call):
        return None
    output = read_as_owner(call, site)
    progress = [bundle.JobProgress(call.job, call.called, output.progress)] if output.progress else []
    output.progress = None
    read = bundle.JobOutput(call.job, call.called, time.localtime().tm_gmtoff, output)
    boot = state.boot_id(settings.host_root)
    return bundle.encode(
        bundle.Bundle(call.node, boot, time.time(), time.monotonic(), outputs=[read], progress=progress)
    )


def _is_our_turn(settings: config.Settings, call: HookCall) -> bool:
    """The first node to ask gets the job. A dead node never asks."""
    nodes = []
    with suppress(HarborError):
        nodes = hostlist.expand(call.nodes)
    if not settings.server or nodes == [call.node]:
        return True
    if nodes[:1] != [call.node]:
        time.sleep(HEAD_START)
    try:
        return bool(client.post(settings, "claim-output", msgspec.json.encode(OutputClaim(call.node, call.job)), 10))
    except HarborError:
        return call.node in nodes[:2]


def read_as_owner(call: HookCall, site: Sequence[SitePattern] = ()) -> Output:
    patterns.load("job")  # the owner may have no right to read Harbor's files, or Python's
    formats = throughput_formats.load(tuple(site))
    codecs.lookup("cp1252")
    replies, writer = os.pipe()
    pid = fork_alone(writer)
    if pid == 0:
        try:
            os.setsid()
            with open(writer, "wb") as pipe:
                pipe.write(msgspec.json.encode(output_reader.read(call.job, become_owner(call), formats)))
        finally:
            os._exit(0)
    os.close(writer)
    data, until = b"", time.monotonic() + DEADLINE
    try:
        while len(data) <= MAX_BYTES:
            if not select.select([replies], [], [], max(until - time.monotonic(), 0))[0]:
                return Output([], [f"it could not be read within {DEADLINE:g} s; its file system may be hung"])
            if not (chunk := os.read(replies, 1 << 16)):
                break
            data += chunk
        return msgspec.json.decode(data, type=Output)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return Output([], ["it could not be read as the job's owner"])
    finally:
        os.close(replies)
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # never waited for: a hung mount can hold it for good


def _main(config_path: str, call_json: str) -> None:
    signal.alarm(120)
    os.nice(10)
    with suppress(HarborError, OSError):  # what is spooled, the recorder sends later
        os.environ["HARBOR_CONFIG"] = config_path  # the site's patterns lie beside it
        settings = config.load()
        if data := collect(settings, msgspec.json.decode(call_json, type=HookCall), throughput_formats.of_the_site()):
            unspooled = [data]
            with suppress(OSError):
                spool.Spool(state.NodeDir(settings.state_dir).spool, settings.spool_mib).put(data, spool.JOB)
                unspooled = []
            uplink.send(settings, config_path, None, unspooled)


if __name__ == "__main__":
    _main(*sys.argv[1:])
