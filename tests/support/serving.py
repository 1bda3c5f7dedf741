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
    """A node with the settings that every such site shares, in `lines`."""
    node = LocalNode(folder, standin)
    certify(folder, "ca", "-addext", "keyUsage=keyCertSign")
    issue(folder)
    for name, text in (("munge.key", os.urandom(32).hex()), ("secret", SECRET)):
        (folder / name).write_text(text)
        (folder / name).chmod(0o600)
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
        told = "printf 'SlurmDBD configuration:\\nPrivateData = none\\n'"
        (tools / name).write_text(f'#!/bin/sh\n[ "$*" = "show config" ] && {told}\n')
        (tools / name).chmod(0o755)
    node.environment["PATH"] = str(tools)
    return node


@contextmanager
def serving(node):
    node.configure(*node.lines)
    files = [f"--{name}-file={node.folder}/munge.{name}" for name in ("key", "pid", "seed")]
    with ExitStack() as stack:
        munged = stack.enter_context(subprocess.Popen(["munged", "-F", "-f", f"--socket={node.folder}/munge", *files]))
        stack.callback(munged.terminate)
        node.server = stack.enter_context(subprocess.Popen([BIN / "harbor", "serve"], env=node.environment))
        stack.callback(node.server.terminate)
        stack.callback(node.close)
        until((node.folder / "munge").exists, 90)
        yield node


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def connection_to(node, source="127.0.0.1"):
    trust = ssl.create_default_context(cafile=node.folder / "ca.pem")
    return closing(http.client.HTTPSConnection("127.0.0.1", node.port, context=trust, source_address=(source, 0)))
