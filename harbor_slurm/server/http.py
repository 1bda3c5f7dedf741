"""The HTTP API, where every request is a signed POST, with the panel and `/metrics` beside it."""

import hmac
import logging
import time

import flask
from werkzeug.exceptions import HTTPException

from harbor_slurm.errors import BadInput, HarborError, Refused, Unreachable
from harbor_slurm.evidence import bundle
from harbor_slurm.server import metrics
from harbor_slurm.server.lanes import Request
from harbor_slurm.server.panel import routes
from harbor_slurm.server.replies import refusal, reply
from harbor_slurm.server.service import Service
from harbor_slurm.transport import munge, signing

log = logging.getLogger(__name__)
OTHERS_TURN = 0.001  # a lock goes to whoever asks first, which would always be the next batch
_HTTP_STATUS = {0: 200, Refused.exit_status: 403, BadInput.exit_status: 400, Unreachable.exit_status: 503}


def application(service: Service, munge_socket: str | None) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = bundle.MAX_BYTES

    metrics.register(app, service)
    routes.register(app, service)

    @app.post("/v1/<operation>")
    def operate(operation: str) -> flask.Response:
        request = flask.request
        credential, peer = request.headers.get(signing.HEADER, ""), (request.remote_addr,)
        query = request.full_path.removesuffix("?").removeprefix(f"/v1/{operation}")
        told = _answer(service, munge_socket, Request(operation, credential, request.get_data(), peer), query)
        return flask.Response(*told, mimetype="application/json")

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> flask.Response:
        reason = f"the request is larger than {bundle.MAX_BYTES >> 20} MiB" if error.code == 413 else error.name
        return flask.Response(refusal(BadInput(reason)), error.code, mimetype="application/json")

    return app


def answer_together(service: Service, munge_socket: str | None, requests: list[Request]) -> list[tuple[bytes, int]]:
    """Bundles share one flush to disk, and none is acknowledged before it."""
    if any(one.operation != "bundle" for one in requests):
        return [_answer(service, munge_socket, one) for one in requests]
    try:
        with service.store.db.writing():
            return [_answer(service, munge_socket, one) for one in requests]
    except HarborError as error:
        log.warning("refused %d upload(s): %s", len(requests), error)
        return [(refusal(error), _HTTP_STATUS[error.exit_status])] * len(requests)
    finally:
        time.sleep(OTHERS_TURN)


def _answer(service: Service, munge_socket: str | None, request: Request, query: str = "") -> tuple[bytes, int]:
    """The reply's body and its HTTP status."""
    operation, credential, body, peer = request
    target = f"/v1/{operation}{query}"
    told, status = reply(lambda: service.handle(operation, _signer(credential, target, body, munge_socket), body))
    if status and operation in ("bundle", "heartbeat"):
        log.warning("refused an upload from %s: %s", peer[0], told.decode())
    return told, _HTTP_STATUS[status]


def _signer(credential: str, target: str, body: bytes, munge_socket: str | None) -> int:
    if not credential:
        raise Refused("the request carries no MUNGE credential")
    signed, uid = munge.decode(credential, munge_socket)
    if not hmac.compare_digest(signed, signing.payload("POST", target, body)):
        raise Refused("the credential was made for another request: this one was altered or cut short")
    return uid
