"""`harbor serve`: the HTTP server, with its duties beside it."""

import gc
import logging
import os
import socket
import sys
from functools import partial

from harbor_slurm import config
from harbor_slurm.config.secret_files import refuse_exposed
from harbor_slurm.features.context import Context
from harbor_slurm.features.panel.identity import proxy_secret
from harbor_slurm.schedulers.slurm.interface import connect
from harbor_slurm.server import listener, tls
from harbor_slurm.server.background import BackgroundTasks
from harbor_slurm.server.certificate import Certificate
from harbor_slurm.server.http import answer_together, application
from harbor_slurm.store import backup, broken, opening
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput

log = logging.getLogger(__name__)
LOOK_FOR_DAMAGE = 2  # seconds, at the start
COLLECT_AFTER = 400_000  # objects; a case is a hundred thousand of them, and holds hardly a cycle
SWITCH_EVERY = 0.001  # seconds; at Python's 5 ms, one long diagnosis would hold up every request at each system call


def serve(settings: config.Settings) -> None:
    if not settings.server:
        raise BadInput(f"{config.path_in_use()}: server: not set; one machine needs no server")
    if config.uid_of(settings, "server_user") != os.geteuid():
        raise BadInput(
            f"{config.path_in_use()}: server_user: requests are signed for {settings.server_user}, "
            f"but this server would run as uid {os.geteuid()}"
        )
    certificate = _certificate(settings)
    refuse_exposed(settings)
    if settings.panel.proxy:
        proxy_secret(settings.panel.proxy)
    host, port = config.address(settings.listen or settings.server)
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        door = socket.create_server(address, family=family, backlog=listener.BACKLOG)
        wake_ups = socket.socket(family, socket.SOCK_DGRAM)
        wake_ups.bind(address)
    except OSError as error:
        key = "listen" if settings.listen else "server"
        raise BadInput(f"{config.path_in_use()}: {key}: cannot listen on {host}:{port}: {error.strerror}") from None

    slurm = connect(settings.slurm_backend)
    context = Context(settings, _store(settings), slurm)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = application(context)
    for_nodes = partial(answer_together, context)
    folder = os.path.dirname(opening.path_of(settings))
    backup.keep_restores_out(folder)
    server = (
        tls.server(app, for_nodes, door, certificate, folder) if certificate else listener.plain(app, for_nodes, door)
    )
    context.is_busy = server.is_busy
    sys.setswitchinterval(SWITCH_EVERY)
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
    BackgroundTasks(context, slurm, wake_ups, server.is_busy).start()
    log.info("serving on %s:%s", *address[:2])
    try:
        server.run()
    finally:
        if not context.store.db.broken:
            context.store.intake.close()


def _store(settings: config.Settings) -> Store:
    """With a broken one the server still runs, to tell everyone who asks what is wrong and how to mend it."""
    try:
        store = opening.open_store(settings)
        store.db.broken = broken.find_damage(opening.path_of(settings), LOOK_FOR_DAMAGE)
    except broken.Broken as error:
        store = Store(None)
        store.db.broken = error
    return store


def _certificate(settings: config.Settings) -> Certificate | None:
    """None also where the site's own proxy ends TLS, and passes requests on to `listen`."""
    if settings.tls.cert_file and settings.tls.key_file:
        return Certificate(settings.tls.cert_file, settings.tls.key_file)
    if str(settings.server).startswith("https://") and not (settings.listen or "").startswith("http://"):
        raise BadInput(
            f"{config.path_in_use()}: tls: an https server needs cert_file and key_file; "
            "or, behind a proxy that ends TLS, `listen: http://HOST:PORT`"
        )
    return None
