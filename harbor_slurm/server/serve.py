"""`harbor serve`: starts the HTTP server and the background tasks."""

import gc
import logging
import socket
import sys
from functools import partial

from harbor_slurm import config
from harbor_slurm.auth.backend import authenticator
from harbor_slurm.config.secret_files import refuse_exposed
from harbor_slurm.features.panel.identity import proxy_secret
from harbor_slurm.schedulers.backend import job_source
from harbor_slurm.server import listener, monitor, tls
from harbor_slurm.server.assembly import create_context
from harbor_slurm.server.background import BackgroundTasks
from harbor_slurm.server.certificate import Certificate
from harbor_slurm.server.http import answer_batch, application
from harbor_slurm.server.intervals import Intervals
from harbor_slurm.store import backend
from harbor_slurm.util.errors import BadInput

log = logging.getLogger(__name__)
LOOK_FOR_DAMAGE = 2  # seconds, at the start
COLLECT_AFTER = 400_000  # objects; a case is a hundred thousand of them, and holds hardly a cycle
SWITCH_EVERY = 0.001  # seconds; at Python's 5 ms, one long diagnosis would hold up every request at each system call


def serve(settings: config.Settings) -> None:
    """Serves until the process is stopped. With a broken store it still runs, to tell whoever asks what is wrong."""
    if not settings.server:
        raise BadInput(f"{config.path_in_use()}: server: not set; one machine needs no server")
    intervals, auth = Intervals.from_environment(), authenticator(settings)
    auth.check()
    certificate = _certificate(settings)
    refuse_exposed(settings)
    if settings.panel.proxy:
        proxy_secret(settings.panel.proxy)
    host, port = config.address(settings.listen or settings.server)
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listening = socket.create_server(address, family=family, backlog=listener.BACKLOG)
        wake_ups = socket.socket(family, socket.SOCK_DGRAM)
        wake_ups.bind(address)
    except OSError as error:
        key = "listen" if settings.listen else "server"
        raise BadInput(f"{config.path_in_use()}: {key}: cannot listen on {host}:{port}: {error.strerror}") from None

    store = backend.open_for_serving(settings, LOOK_FOR_DAMAGE)
    context = create_context(settings, store, job_source(settings), auth=auth, wait=monitor.WAIT)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = application(context)
    for_nodes = partial(answer_batch, context)
    folder = backend.folder_of(settings)
    server = (
        tls.server(app, for_nodes, listening, certificate, folder)
        if certificate
        else listener.plain(app, for_nodes, listening)
    )
    context.is_busy = server.is_busy
    sys.setswitchinterval(SWITCH_EVERY)
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
    BackgroundTasks(context, wake_ups, intervals).start()
    log.info("serving on %s:%s", *address[:2])
    try:
        server.run()
    finally:
        if not context.store.health.failure:
            context.store.intake.close()


def _certificate(settings: config.Settings) -> Certificate | None:
    """Returns the certificate to serve, or None for plain HTTP, as behind a site's own proxy that ends TLS."""
    if settings.tls.cert_file and settings.tls.key_file:
        return Certificate(settings.tls.cert_file, settings.tls.key_file)
    if str(settings.server).startswith("https://") and not (settings.listen or "").startswith("http://"):
        raise BadInput(
            f"{config.path_in_use()}: tls: an https server needs cert_file and key_file; "
            "or, behind a proxy that ends TLS, `listen: http://HOST:PORT`"
        )
    return None
