"""Runs Harbor's real commands in this process, with a simulated fleet in the place of the server."""

import json
import shlex
from typing import NamedTuple
from unittest import mock

import msgspec
from click.testing import CliRunner

from harbor_slurm import config
from harbor_slurm.cli.main import main
from harbor_slurm.commands import connection
from harbor_slurm.schedulers import backend
from harbor_slurm.util.errors import HarborError
from harbor_slurm.util.printable import safe


class Printed(NamedTuple):
    out: str
    err: str
    status: int

    @property
    def words(self):
        """Standard output on one line, so that a test does not depend on where it wraps."""
        return " ".join(self.out.split())

    @property
    def json(self):
        return json.loads(self.out)


def transport_to(fleet, uid=0):
    """Returns a transport for `connection.through` that takes each request to the fleet, as from this user."""

    def send(settings, operation, body, timeout, reply_type):
        return msgspec.json.decode(msgspec.json.encode(fleet.handle(operation, uid, body)), type=reply_type)

    return send


def harbor(fleet, line, uid=0, input=None):
    """Runs a command line such as `job 7 --json` with the fleet's settings and scheduler. `input` is what is typed."""
    with (
        connection.through(transport_to(fleet, uid)),
        mock.patch.object(backend, "job_source", lambda settings: fleet.scheduler),
        mock.patch.object(backend, "node_control", lambda settings: fleet.scheduler),
    ):
        return run(fleet.context.settings, line, input)


def run(settings, line, input=None):
    """Runs a command line with these settings."""
    with mock.patch.object(config, "load", lambda path=None: settings):
        result = CliRunner().invoke(main, shlex.split(line), input, prog_name="harbor")
    if isinstance(error := result.exception, HarborError):
        return Printed(result.stdout, f"{result.stderr}harbor: {safe(str(error))}\n", error.exit_status)
    if error and not isinstance(error, SystemExit):
        raise error
    return Printed(result.stdout, result.stderr, result.exit_code)
