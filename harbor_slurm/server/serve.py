"""`harbor serve`: the HTTP server, with the correlator in a thread beside it."""

import logging
import os
import select
import socket
import threading
import time
from contextlib import suppress

from waitress.server import create_server

from harbor_slurm import config
from harbor_slurm.errors import BadInput, HarborError
from harbor_slurm.evidence import bundle
from harbor_slurm.server.http import application
from harbor_slurm.server.service import Service
from harbor_slurm.slurm.interface import connect
from harbor_slurm.store.store import Store, path_in

log = logging.getLogger(__name__)
POLL_EVERY = 10
POLL_AT_MOST_EVERY = 2  # however many jobs end, or whoever sends wake-ups


def serve(settings: config.Settings) -> None:
    if not settings.server:
        raise BadInput(f"{config.path_in_use()}: server: not set; one machine needs no server")
    if config.uid_of(settings, "server_user") != os.geteuid():
        raise BadInput(
            f"{config.path_in_use()}: server_user: requests are signed for {settings.server_user}, "
            f"but this server would run as uid {os.geteuid()}"
        )
    host, port = config.address(settings.listen or settings.server)
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=4096)
        wake_ups = socket.socket(family, socket.SOCK_DGRAM)
        wake_ups.bind(address)
    except OSError as error:
        key = "listen" if settings.listen else "server"
        raise BadInput(f"{config.path_in_use()}: {key}: cannot listen on {host}:{port}: {error.strerror}") from None

    service = Service(settings, Store(path_in(settings.state_dir)), connect(settings.slurm_backend))
    threading.Thread(target=_correlate, args=(service, wake_ups), daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    log.info("serving on %s:%s", *address[:2])
    create_server(
        application(service, settings.munge_socket),
        sockets=[listener],
        threads=16,
        backlog=4096,
        connection_limit=900,  # below the usual limit of 1,024 open files
        asyncore_use_poll=True,
        channel_timeout=30,
        cleanup_interval=10,
        max_request_body_size=2 * bundle.MAX_BYTES,  # Flask words the refusal of anything near the limit
        ident="harbor",
    ).run()


def _correlate(service: Service, wake_ups: socket.socket) -> None:
    trouble = None
    wake_ups.setblocking(False)
    while True:
        try:
            try:
                service.correlator.poll()
            finally:
                service.correlator.diagnose_ended(POLL_EVERY / 2)
                if service.correlator.prune_is_due():
                    service.correlator.prune()
            if trouble:
                log.info("the correlator works again")
            trouble = None
        except Exception as error:
            if str(error) != trouble:
                log.warning("correlator: %s", error, exc_info=not isinstance(error, HarborError))
            trouble = str(error)
        time.sleep(POLL_AT_MOST_EVERY)
        select.select([wake_ups], [], [], POLL_EVERY - POLL_AT_MOST_EVERY)
        with suppress(OSError):
            for _ in range(10_000):
                wake_ups.recv(16)
