"""A real `harbor serve` at an https address, with a munged and an authority of its own, and no Slurm."""

import http.client
import os
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, contextmanager

from tests.support.authority import certify, issue
from tests.support.loopback import reserved_port
from tests.support.node import BIN, LocalNode
from tests.support.waiting import until

SECRET = "a-secret-of-enough-letters"


def prepare(folder, standin):
    """Returns a node whose `lines` hold the settings that every such site shares."""
    node = LocalNode(folder, standin)
    certify(folder, "ca", "-addext", "keyUsage=keyCertSign")
    issue(folder)
    (folder / "secret").write_text(SECRET)
    (folder / "secret").chmod(0o600)
    node.port = reserved_port()
    node.lines = [
        f"server: https://127.0.0.1:{node.port}",
        f"munge_socket: {folder}/munge",
        "store_in_memory: true",  # where pytest's folders are
        *(f"{key}: {os.geteuid()}" for key in ("node_user", "server_user")),
    ]
    # There is no Slurm, but for its word that nothing is private.
    (tools := folder / "slurm-commands").mkdir()
    for name in ("scontrol", "sacctmgr"):
        answer = "printf 'SlurmDBD configuration:\\nPrivateData = none\\n'"
        (tools / name).write_text(f'#!/bin/sh\n[ "$*" = "show config" ] && {answer}\n')
        (tools / name).chmod(0o755)
    node.environment |= {"PATH": str(tools), "HARBOR_SERVER_INTERVALS": "pause=0.25 settle=1 gather=1"}
    return node


@contextmanager
def munged(folder):
    """Runs a munged with a key of its own, and yields its socket."""
    (folder / "munge.key").write_text(os.urandom(32).hex())
    (folder / "munge.key").chmod(0o600)
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    with subprocess.Popen(["munged", "-F", "-f", f"--socket={folder}/munge", *files]) as process:
        try:
            until((folder / "munge").exists, 90)
            yield folder / "munge"
        finally:
            process.terminate()


@contextmanager
def serving(node):
    """Runs munged and `harbor serve` with the node's `lines` as their settings."""
    node.configure(*node.lines)
    with munged(node.folder), ExitStack() as stack:
        node.server = stack.enter_context(subprocess.Popen([BIN / "harbor", "serve"], env=node.environment))
        stack.callback(node.server.terminate)
        stack.callback(node.close)
        yield node


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def connection_to(node, source="127.0.0.1"):
    trust = ssl.create_default_context(cafile=node.folder / "ca.pem")
    return closing(http.client.HTTPSConnection("127.0.0.1", node.port, context=trust, source_address=(source, 0)))
