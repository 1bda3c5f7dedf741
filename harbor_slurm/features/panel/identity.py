"""Finds out who sent a request: from a header that the site's proxy sets, or from a session cookie."""

import hmac
import logging
import time
from ipaddress import ip_address, ip_network

import flask

from harbor_slurm.auth.base import Principal
from harbor_slurm.config.panel import Proxy
from harbor_slurm.features.context import Context
from harbor_slurm.util import secret_file
from harbor_slurm.util.errors import BadInput, Refused, Unreachable

log = logging.getLogger(__name__)
COOKIE = "harbor_session"
SECRET_HEADER = "X-Harbor-Proxy-Secret"
SHORTEST_SECRET = 16


def by_session(context: Context, request: flask.Request) -> Principal | None:
    """Returns the user whose session the request's cookie names, or None."""
    holder = context.store.sign_ins.holder("session", request.cookies.get(COOKIE, ""), time.time())
    return None if holder is None else context.auth.principal(holder)


def by_proxy(context: Context, request: flask.Request) -> Principal | None:
    """Returns the user that the site's proxy has signed in, or None if the request is not from that proxy."""
    proxy = context.settings.panel.proxy
    name = request.headers.get(proxy.user_header) if proxy else None
    if not (proxy and name and _is_from(proxy, request)):
        return None
    if not (user := context.auth.named(name)):
        raise Refused(f"the proxy signed you in as {name!r}, and this cluster has no such user")
    # An account of that name at the site's identity provider is not the cluster's.
    if user.is_superuser or user.runs_the_server or user.id == context.scheduler.scheduler_user():
        raise Refused(f"{name} does not sign in through the proxy; use `harbor panel`")
    return user


def _is_from(proxy: Proxy, request: flask.Request) -> bool:
    """Checks both the peer's address and the secret that the proxy shares with the server."""
    peer = ip_address(request.remote_addr or "")
    peer = getattr(peer, "ipv4_mapped", None) or peer
    if not any(peer in ip_network(network) for network in proxy.addresses):
        return False
    try:
        return hmac.compare_digest(request.headers.get(SECRET_HEADER, "").encode("latin-1"), proxy_secret(proxy))
    except BadInput as error:
        log.warning("%s", error)
        raise Unreachable("signing in through the proxy does not work now; the server's log tells why") from None


def proxy_secret(proxy: Proxy) -> bytes:
    """Reads the proxy's secret. Raises BadInput if its file is unusable, or it is too short."""
    path = proxy.secret_file
    secret = secret_file.read(path, "the proxy's secret")
    if len(secret) < SHORTEST_SECRET:
        raise BadInput(f"the proxy's secret in {path} should have at least {SHORTEST_SECRET} characters")
    return secret
