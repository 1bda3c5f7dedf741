"""`harbor serve`: the HTTP server, with each of its duties in a thread beside it."""

import logging
import os
import select
import socket
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from waitress.server import create_server

from harbor_slurm import config
from harbor_slurm.errors import BadInput, HarborError
from harbor_slurm.evidence import bundle
from harbor_slurm.fleet import overview
from harbor_slurm.server import duties, tls
from harbor_slurm.server.http import application
from harbor_slurm.server.panel.identity import proxy_secret
from harbor_slurm.server.service import Service
from harbor_slurm.slurm.interface import Slurm, connect
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.store import Store, path_in

log = logging.getLogger(__name__)
WATCH_EVERY = 1
POLL_EVERY = 10
POLL_AT_MOST_EVERY = 2  # however many jobs end, or whoever sends wake-ups
LIST_NODES_EVERY = 120
TRY_AGAIN_EVERY = 30
LIMITS: dict[str, Any] = {
    "threads": 16,
    "backlog": 4096,
    "connection_limit": 900,  # below the usual limit of 1,024 open files
    "asyncore_use_poll": True,
    "channel_timeout": 30,
    "cleanup_interval": 10,
    "max_request_body_size": 2 * bundle.MAX_BYTES,  # Flask words the refusal of anything near the limit
    "ident": "harbor",
}


def serve(settings: config.Settings) -> None:
    if not settings.server:
        raise BadInput(f"{config.path_in_use()}: server: not set; one machine needs no server")
    if config.uid_of(settings, "server_user") != os.geteuid():
        raise BadInput(
            f"{config.path_in_use()}: server_user: requests are signed for {settings.server_user}, "
            f"but this server would run as uid {os.geteuid()}"
        )
    certificate = _certificate(settings)
    if settings.panel.proxy:
        proxy_secret(settings.panel.proxy)
    host, port = config.address(settings.listen or settings.server)
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=4096)
        wake_ups = socket.socket(family, socket.SOCK_DGRAM)
        wake_ups.bind(address)
    except OSError as error:
        key = "listen" if settings.listen else "server"
        raise BadInput(f"{config.path_in_use()}: {key}: cannot listen on {host}:{port}: {error.strerror}") from None

    slurm = connect(settings.slurm_backend)
    service = Service(settings, Store(path_in(settings.state_dir)), slurm)
    wake_ups.setblocking(False)
    for duty in (
        ("correlator", partial(duties.correlate, service), partial(_wait_for_a_job_to_end, wake_ups)),
        ("watch on nodes", partial(duties.watch, service), partial(time.sleep, WATCH_EVERY)),
        ("watch on Slurm", partial(duties.follow_slurm, service, slurm), partial(_wait_for_news, service)),
        (
            "overview",
            partial(overview.refresh, service.store, service.judge, 1),
            partial(time.sleep, POLL_AT_MOST_EVERY),
        ),
        ("list of nodes", partial(_list_nodes, service, slurm), partial(time.sleep, LIST_NODES_EVERY)),
        ("second try of outside telemetry", service.judge.try_again, partial(time.sleep, TRY_AGAIN_EVERY)),
        ("alerting", service.alerter.turn, partial(time.sleep, WATCH_EVERY)),
    ):
        threading.Thread(target=_repeat, args=duty, daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    log.info("serving on %s:%s", *address[:2])
    app = application(service, settings.munge_socket)
    if certificate:
        tls.server(app, listener, certificate, os.path.dirname(path_in(settings.state_dir)), **LIMITS).run()
    else:
        create_server(app, sockets=[listener], **LIMITS).run()


def _certificate(settings: config.Settings) -> tls.Certificate | None:
    """None also where the site's own proxy ends TLS, and passes requests on to `listen`."""
    if settings.tls.cert_file and settings.tls.key_file:
        return tls.Certificate(settings.tls.cert_file, settings.tls.key_file)
    if str(settings.server).startswith("https://") and not (settings.listen or "").startswith("http://"):
        raise BadInput(
            f"{config.path_in_use()}: tls: an https server needs cert_file and key_file; "
            "or, behind a proxy that ends TLS, `listen: http://HOST:PORT`"
        )
    return None


def _repeat(name: str, work: Callable[[], object], pause: Callable[[], object]) -> None:
    trouble = None
    while True:
        try:
            work()
            if trouble:
                log.info("the %s works again", name)
            trouble = None
        except Exception as error:
            if str(error) != trouble:
                log.warning("%s: %s", name, error, exc_info=not isinstance(error, HarborError))
            trouble = str(error)
        pause()


def _list_nodes(service: Service, slurm: Slurm) -> None:
    """So that a node which has never reported still has its tile."""
    NodeStates(service.store.db).enrol(list(slurm.nodes(duties.SLURM_TIMEOUT)))


def _wait_for_a_job_to_end(wake_ups: socket.socket) -> None:
    time.sleep(POLL_AT_MOST_EVERY)
    select.select([wake_ups], [], [], POLL_EVERY - POLL_AT_MOST_EVERY)
    with suppress(OSError):
        for _ in range(10_000):
            wake_ups.recv(16)


def _wait_for_news(service: Service) -> None:
    """A new incident may be planned work, and that should be known before its alert leaves."""
    with suppress(sqlite3.Error):
        known = service.store.audit.latest()
        for _ in range(POLL_EVERY // POLL_AT_MOST_EVERY - 1):
            time.sleep(POLL_AT_MOST_EVERY)
            if service.store.audit.latest() != known:
                return
    time.sleep(POLL_AT_MOST_EVERY)
