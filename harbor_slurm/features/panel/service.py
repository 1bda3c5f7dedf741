"""The server's side of `harbor panel`. The pages themselves are served by routes.py."""

import time

from harbor_slurm import config
from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.panel.api import SignInLink
from harbor_slurm.util.errors import BadInput

LINK_LASTS = 300


def link(context: Context, caller: Caller, body: bytes) -> SignInLink:
    """Issues a sign-in link for the caller."""
    url = _panel_url(context.settings) + sign_in_path(context, caller.id)
    return SignInLink(url=url, user=caller.name, seconds=LINK_LASTS)


def sign_in_path(context: Context, principal_id: str) -> str:
    """Stores a new one-time token for this user, and returns the path that redeems it."""
    return f"/sign-in/{context.store.sign_ins.issue('link', principal_id, time.time(), LINK_LASTS)}"


def _panel_url(settings: config.Settings) -> str:
    if not settings.server:
        raise BadInput("the panel is served by `harbor serve`, and no server is set")
    host, port = config.address(settings.server)  # a browser would not assume Harbor's port
    own = f"{settings.server.partition(':')[0]}://{f'[{host}]' if ':' in host else host}:{port}"
    return (settings.panel.url or own).rstrip("/")
