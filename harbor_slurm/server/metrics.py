"""`/metrics`."""

import flask

from harbor_slurm.server.service import Service


def register(app: flask.Flask, service: Service) -> None:
    pass
