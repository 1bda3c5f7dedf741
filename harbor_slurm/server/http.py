"""The HTTP API, where every request is a signed POST, with the panel and `/metrics` beside it."""

import logging
import time

import flask
from werkzeug.exceptions import HTTPException

from harbor_slurm.auth import signing
from harbor_slurm.auth.base import Principal
from harbor_slurm.features.context import Context
from harbor_slurm.features.metrics import routes as metrics
from harbor_slurm.features.panel import routes as panel
from harbor_slurm.model import bundle
from harbor_slurm.server.ingest_queue import Request
from harbor_slurm.server.replies import refusal, reply
from harbor_slurm.util.errors import BadInput, HarborError, Refused, Unreachable

log = logging.getLogger(__name__)
OTHERS_TURN = 0.001  # seconds; without this pause the next batch would always win the store's write lock
LONGEST_WAIT = 30  # seconds; served any later, a node would have given up, and all the work would be done again
_HTTP_STATUS = {0: 200, Refused.exit_status: 403, BadInput.exit_status: 400, Unreachable.exit_status: 503}


def application(context: Context) -> flask.Flask:
    """Returns the WSGI application."""
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = bundle.MAX_BYTES

    metrics.register(app, context)
    panel.register(app, context)

    @app.post("/v1/<operation>")
    def operate(operation: str) -> flask.Response:
        request = flask.request
        credential, peer = request.headers.get(signing.HEADER, ""), (request.remote_addr,)
        query = request.full_path.removesuffix("?").removeprefix(f"/v1/{operation}")
        received_request = Request(operation, credential, request.get_data(), peer, time.time())
        body = _answer(context, received_request, _signer(context, received_request, query))
        return flask.Response(*body, mimetype="application/json")

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> flask.Response:
        reason = f"the request is larger than {bundle.MAX_BYTES >> 20} MiB" if error.code == 413 else error.name
        return flask.Response(refusal(BadInput(reason)), error.code, mimetype="application/json")

    return app


def answer_batch(context: Context, requests: list[Request]) -> list[tuple[bytes, int]]:
    """Answers requests of nodes. Bundles share one flush to disk, and none is acknowledged before it.

    Credentials are verified first, so that no writer waits for the authenticator.
    """
    if all(request.operation == "bundle" and time.time() - request.received > LONGEST_WAIT for request in requests):
        log.warning("too busy for %d upload(s), which will be sent again", len(requests))
        return [(refusal(Unreachable("the server is too busy")), _HTTP_STATUS[Unreachable.exit_status])] * len(requests)
    signed = [(request, _signer(context, request)) for request in requests]
    if not any(request.operation == "bundle" and not isinstance(signer, HarborError) for request, signer in signed):
        return [_answer(context, request, signer) for request, signer in signed]
    try:
        with context.store.transaction():
            return [_answer(context, request, signer) for request, signer in signed]
    except HarborError as error:
        log.warning("refused %d upload(s): %s", len(requests), error)
        return [(refusal(error), _HTTP_STATUS[error.exit_status])] * len(requests)
    finally:
        time.sleep(OTHERS_TURN)


def _answer(context: Context, request: Request, signer: Principal | HarborError) -> tuple[bytes, int]:
    """Returns the reply's body and its HTTP status."""
    if isinstance(signer, HarborError):
        body, status = refusal(signer), signer.exit_status
    else:
        body, status = reply(lambda: context.handle(request.operation, signer, request.body, request.received))
    if status and request.operation in ("bundle", "heartbeat"):
        log.warning("refused an upload from %s: %s", request.peer[0], body.decode())
    return body, _HTTP_STATUS[status]


def _signer(context: Context, request: Request, query: str = "") -> Principal | HarborError:
    """Returns who signed the request, or why it cannot be believed."""
    try:
        payload = signing.payload("POST", f"/v1/{request.operation}{query}", request.body)
        return context.auth.verify(request.credential, payload)
    except HarborError as error:
        return error
