"""`harbor demo --panel`: serves the simulated fleet's panel on loopback. The fleet's clock stands still."""

import hmac
import json
import logging
import math
import os
import secrets
import socket
from collections.abc import Callable

import flask
import werkzeug
from waitress.server import create_server

from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.panel import routes, service
from harbor_slurm.features.verify.api import VerifyRequest
from harbor_slurm.simulator.fleet import SimulatedFleet


def serve(fleet: SimulatedFleet, as_json: bool, echo: Callable[..., None]) -> None:
    """Prints a link that signs in for as long as the demo runs, and serves the panel until it is interrupted."""
    context = fleet.context
    context.correlator.poll()
    _diagnose_every_job(fleet)
    _begin_repairs(fleet)
    _diagnose_every_job(fleet)  # a new part reopens its node's jobs
    context.monitor.evaluate_pending(math.inf)
    overview.refresh(fleet.store, context.diagnoser, math.inf)

    token = secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/demo/{token}"
        echo(json.dumps({"schema": 1, "url": url}) if as_json else f"\nOpen {url}\nCtrl-C ends the demo.")
        create_server(application(fleet, token), sockets=[listener], ident="harbor").run()


def application(fleet: SimulatedFleet, token: str) -> flask.Flask:
    """Returns the real panel, with one more address, `/demo/TOKEN`, which signs in any number of times.

    It does so by redirecting to a new sign-in link, so the panel itself has no link that can be reused."""
    app = flask.Flask(__name__, static_folder=None)
    routes.register(app, fleet.context, notice="The hardware and the jobs in this demo are SIMULATED.")

    @app.get("/demo/<given>")
    def sign_in_again(given: str) -> werkzeug.Response:
        if not hmac.compare_digest(given.encode(), token.encode()):
            return flask.redirect("/", 303)
        return flask.redirect(service.sign_in_path(fleet.context, str(os.geteuid())), 303)

    return app


def _diagnose_every_job(fleet: SimulatedFleet) -> None:
    fleet.context.diagnoser.diagnose(fleet.store.attempts.between(0, int(fleet.now), None))


def _begin_repairs(fleet: SimulatedFleet) -> None:
    """Leaves an incident at each stage: two nodes are drained, and one of them is verified with a new GPU."""
    for node in ("node-17", "node-19"):
        intent = fleet.ask(DrainIntent(node, "demo", len(fleet.machines), []), os.geteuid())
        fleet.ask(DrainOutcome(intent), os.geteuid())
    spare = fleet.machines["node-19"].gpus[0]
    spare.uuid, spare.serial = "GPU-5ba4e000-0000-4000-8000-000000000001", "1650000000001"
    asked = fleet.now = fleet.now + 1
    fleet.run(5)
    fleet.ask(VerifyRequest(["node-19"], asked=asked, last_try=True), os.geteuid())
