"""The `/metrics` route."""

import logging

import flask

from harbor_slurm.features.context import Context
from harbor_slurm.features.metrics import access
from harbor_slurm.features.metrics.service import CACHE_FOR, Exporter
from harbor_slurm.util.errors import Unreachable

log = logging.getLogger(__name__)
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def register(app: flask.Flask, context: Context, cache_for: float = CACHE_FOR) -> None:
    """Adds `/metrics` to the server's application."""
    exporter = Exporter(context, cache_for)

    @app.get("/metrics")
    def metrics() -> flask.Response:
        if refusal := access.refusal(context, flask.request):
            return refusal
        try:
            return flask.Response(exporter.text(), content_type=CONTENT_TYPE)
        except Unreachable as error:
            log.warning("metrics: %s", error)
            return flask.Response("the store cannot be read; see the server's log\n", 503, mimetype="text/plain")
