"""`harbor demo --panel`: the simulated fleet's panel, on loopback. Its clock stands still."""

import json
import logging
import math
import os
import socket
import time
from collections.abc import Callable
from typing import Any

import flask
import msgspec
from waitress.server import create_server

from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.panel import routes
from harbor_slurm.features.verify.api import VerifyRequest
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.sign_ins import SignIns

LINK_LASTS = 30 * 86_400


def serve(fleet: SimulatedFleet, as_json: bool, echo: Callable[..., None]) -> None:
    context = fleet.context
    context.correlator.poll()
    _judge_every_job(fleet)
    _begin_repairs(fleet)
    _judge_every_job(fleet)  # a new part reopens its node's jobs
    context.monitor.evaluate_pending(math.inf)
    overview.refresh(fleet.store, context.diagnoser, math.inf)

    app = flask.Flask(__name__, static_folder=None)
    routes.register(app, context, notice="The hardware and the jobs in this demo are SIMULATED.")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        token = SignIns(fleet.store.db).issue("standing link", str(os.geteuid()), time.time(), LINK_LASTS)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/sign-in/{token}"
        echo(json.dumps({"schema": 1, "url": url}) if as_json else f"\nOpen {url}\nCtrl-C ends the demo.")
        create_server(app, sockets=[listener], ident="harbor").run()


def _judge_every_job(fleet: SimulatedFleet) -> None:
    fleet.context.diagnoser.attempts(fleet.store.attempts.between(0, int(fleet.now), None, -1))


def _begin_repairs(fleet: SimulatedFleet) -> None:
    """So that there is an incident at each stage: two nodes are drained, and one is verified with a new GPU."""

    def ask(operation: str, request: msgspec.Struct) -> Any:
        return fleet.handle(operation, os.geteuid(), msgspec.json.encode(request))

    for node in ("node-17", "node-19"):
        ask("drain-outcome", DrainOutcome(ask("drain-intent", DrainIntent(node, "demo", len(fleet.machines), []))))
    spare = fleet.machines["node-19"].gpus[0]
    spare.uuid, spare.serial = "GPU-5ba4e000-0000-4000-8000-000000000001", "1650000000001"
    asked = fleet.now = fleet.now + 1
    fleet.run(5)
    ask("verify", VerifyRequest(["node-19"], asked=asked, last_try=True))
