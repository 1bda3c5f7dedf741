"""The `prometheus` section of harbor.yaml."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from harbor_slurm.config.checks import (
    check_ca_file,
    check_credentials,
    check_not_in_the_clear,
    check_paths,
    is_url,
    name_of_login,
)


class PrometheusSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """How to reach Prometheus, and how its labels name nodes and jobs."""

    url: str
    """The `http` or `https` address, with any path prefix. Harbor follows no redirect and uses no proxy.
    Example: `"http://prometheus:9090"`"""
    timeout: Annotated[float, Meta(gt=0, le=300)] = 10
    """Seconds for all the queries of one report. A server that fails is left alone for a minute. Example: `20`"""
    ca_file: str | None = None
    """The certificate authority to trust. Default: the system's. Example: `/etc/harbor/ca.pem`"""
    token_file: str | None = None
    """A file that holds a bearer token. Example: `/etc/harbor-server/token`"""
    user: str | None = None
    """The user for basic authentication. Example: `harbor`"""
    password_file: str | None = None
    """A file that holds that user's password. Example: `/etc/harbor-server/password`"""
    node_label: str = "instance"
    """The label that names the node. A port and a domain in it are ignored. Example: `node`"""
    node_format: str = "{node}"
    """How that label spells a node's name. Example: `"{node}-ib"`"""
    node_names: dict[str, str] = {}
    """The node of each host that follows no pattern. Example: `{10.0.0.5: gpu05}`"""
    job_label: str | None = None
    """A label that holds the job's id. Example: `slurm_job_id`"""
    match: dict[str, str] = {}
    """By label, a regular expression that every series must match in full, where several clusters use one Prometheus.
    Example: `{cluster: alpha}`"""

    def __post_init__(self) -> None:
        _check_url(self.url)
        check_paths(self, "ca_file", "token_file", "password_file")
        labels = [
            ("node_label", self.node_label),
            ("job_label", self.job_label),
            *(("match", name) for name in self.match),
        ]
        for key, label in labels:
            if label is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", label):
                raise ValueError(f"{key} {label!r} is not a label's name")
        for label, pattern in self.match.items():
            _check_pattern(label, pattern)
        if self.node_format.count("{node}") != 1:
            raise ValueError(f"node_format {self.node_format!r} should hold {{node}} once")
        check_credentials(self.user, self.password_file, self.token_file)
        check_ca_file(self.ca_file, self.url)
        check_not_in_the_clear(self.url, name_of_login(self.token_file, self.password_file))


def _check_pattern(label: str, pattern: str) -> None:
    # Python's own engine checks it, so that no node's recorder has to load RE2.
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"match: {label}: {pattern!r} is no RE2 expression: {error}") from None


def _check_url(url: str) -> None:
    if "@" in url:
        raise ValueError("url may hold no password, since anyone can read this file: use user and password_file")
    if not is_url(url) or urlsplit(url).query or urlsplit(url).fragment:
        raise ValueError(f"url {url!r} should look like http://prometheus:9090")
