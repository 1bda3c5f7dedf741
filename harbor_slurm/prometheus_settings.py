"""The `prometheus` section of harbor.yaml."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct


class PrometheusSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    timeout: Annotated[float, Meta(gt=0, le=300)] = 10  # for all the queries about one job
    ca_file: str | None = None
    token_file: str | None = None
    user: str | None = None
    password_file: str | None = None
    node_label: str = "instance"
    node_format: str = "{node}"
    node_names: dict[str, str] = {}
    job_label: str | None = None

    def __post_init__(self) -> None:
        _check_url(self.url)
        for key in ("ca_file", "token_file", "password_file"):
            path = getattr(self, key)
            if path is not None and not (path.startswith("/") and path.isprintable()):
                raise ValueError(f"{key} {path!r} is not an absolute path")
        for key in ("node_label", "job_label"):
            label = getattr(self, key)
            if label is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", label):
                raise ValueError(f"{key} {label!r} is not a label's name")
        if self.node_format.count("{node}") != 1:
            raise ValueError(f"node_format {self.node_format!r} should hold {{node}} once")
        if (self.user is None) != (self.password_file is None):
            raise ValueError("user and password_file go together")
        if self.token_file and self.password_file:
            raise ValueError("set token_file or password_file, not both")
        if self.ca_file and not self.url.startswith("https://"):
            raise ValueError("ca_file needs an https url")


def _check_url(url: str) -> None:
    if "@" in url:
        raise ValueError("url may hold no password, since anyone can read this file: use user and password_file")
    try:
        parts = urlsplit(url)
        usable = re.fullmatch(r"https?://[!-~]+", url) and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.query or parts.fragment:
        raise ValueError(f"url {url!r} should look like http://prometheus:9090")
