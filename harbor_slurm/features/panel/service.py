"""`harbor panel`."""

import time
from typing import Any

from harbor_slurm import config
from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.store.sign_ins import SignIns
from harbor_slurm.util.errors import BadInput

LINK_LASTS = 300


def link(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    url = _panel_url(context.settings)
    token = SignIns(context.store.db).issue("link", caller.id, time.time(), LINK_LASTS)
    return {"schema": 1, "url": f"{url}/sign-in/{token}", "user": caller.name, "seconds": LINK_LASTS}


def _panel_url(settings: config.Settings) -> str:
    if not settings.server:
        raise BadInput("the panel is served by `harbor serve`, and no server is set")
    host, port = config.address(settings.server)  # a browser would not assume Harbor's port
    own = f"{settings.server.partition(':')[0]}://{f'[{host}]' if ':' in host else host}:{port}"
    return (settings.panel.url or own).rstrip("/")
