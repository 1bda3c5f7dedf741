"""Decides who may read `/metrics`. Like Slurm's own metrics since 26.05, it is closed under any `PrivateData`."""

import hmac
import logging

import flask

from harbor_slurm.auth import privacy
from harbor_slurm.features.context import Context
from harbor_slurm.util import secret_file
from harbor_slurm.util.errors import BadInput

log = logging.getLogger(__name__)
SHORTEST_TOKEN = 16
_HOW = "To scrape it, set metrics.token_file in harbor.yaml."


def refusal(context: Context, request: flask.Request) -> flask.Response | None:
    """Returns the response that turns the scraper away, or None if it may read."""
    settings = context.settings.metrics
    if settings.token_file:
        return _check_bearer_token(settings.token_file, request)
    if settings.ignore_private_data:
        return None
    hidden = context.privacy.hidden()
    if hidden.stated:
        return _plain_response(403, f"Slurm has PrivateData, so /metrics is closed. {_HOW}")
    if hidden.covers(privacy.ANY):
        log.warning("metrics: closed until Slurm has told its PrivateData: %s", hidden.trouble)
        return _plain_response(503, f"/metrics is closed until Slurm has told its PrivateData. {_HOW}")
    return None


def _check_bearer_token(path: str, request: flask.Request) -> flask.Response | None:
    try:
        token = secret_file.read(path, "the token for /metrics")
        if len(token) < SHORTEST_TOKEN:
            raise BadInput(f"the token for /metrics in {path} should have at least {SHORTEST_TOKEN} characters")
    except BadInput as error:
        log.warning("%s", error)
        return _plain_response(503, "metrics.token_file is unusable; see the server's log")
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1", "replace"), token):
        return None
    return _plain_response(401, "/metrics needs the bearer token of metrics.token_file")


def _plain_response(status: int, words: str) -> flask.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return flask.Response(f"{words}\n", status, headers, mimetype="text/plain")
