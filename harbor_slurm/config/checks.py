"""Checks that several sections use. Each raises a ValueError, which msgspec turns into an error with the key."""

import re
from urllib.parse import urlsplit

from msgspec import Struct

HOST_AND_PORT = r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?"
_LOOPBACK = re.compile(r"localhost|127(\.[0-9]+){3}|::1")
_SECRET_PARAMETER = re.compile(r"(?i)[?&;][\w.-]*(?:token|key|secret|passw(?:or)?d|sig|signature|auth)=[^&]")


def is_path(text: str) -> bool:
    return text.startswith("/") and text.isprintable()


def is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = re.fullmatch(r"https?://[!-~]+", url) and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(usable) and "@" not in parts.netloc


def host_and_port(text: str, default_port: int) -> tuple[str, int] | None:
    match = re.fullmatch(HOST_AND_PORT, text, re.A)
    if not match or not 0 < (port := int(match[3] or default_port)) < 65536:
        return None
    return match[1] or match[2], port


def can_be_looked_up(host: str) -> bool:
    return all(0 < len(label) < 64 for label in host.removesuffix(".").split("."))


def check_ca_file(ca_file: str | None, url: str | None) -> None:
    if ca_file and url and not url.startswith("https://"):
        raise ValueError("ca_file needs an https url")


def check_paths(section: Struct, *keys: str) -> None:
    for key in keys:
        path = getattr(section, key)
        if path is not None and not is_path(path):
            raise ValueError(f"{key} {path!r} is not an absolute path")


def check_credentials(user: str | None, password_file: str | None, token_file: str | None = None) -> None:
    if (user is None) != (password_file is None):
        raise ValueError("user and password_file go together")
    if token_file and password_file:
        raise ValueError("set token_file or password_file, not both")


def is_loopback(url: str) -> bool:
    return bool(_LOOPBACK.fullmatch(urlsplit(url).hostname or ""))


def name_of_login(token_file: str | None, password_file: str | None) -> str | None:
    """Returns what messages call the credential that is set, if one is."""
    return "the token" if token_file else "the password" if password_file else None


def check_not_in_the_clear(url: str, secret: str | None) -> None:
    """Refuses to send a secret over plain HTTP to another host. `secret` names it, if there is one."""
    if secret and not url.startswith("https://") and not is_loopback(url):
        raise ValueError(f"{secret} is sent only over https, or to localhost")


def has_a_secret_parameter(url: str) -> bool:
    return bool(_SECRET_PARAMETER.search(url))


def is_a_secret(url: str) -> bool:
    """Whether the URL holds a key, as a chat or paging service's does in a long run of letters and digits."""
    parts = urlsplit(url)
    runs = re.findall(r"[A-Za-z0-9]{20,}|[0-9a-fA-F-]{36}", f"{parts.path}?{parts.query}")
    has_a_key = any(not (run.isalpha() and run.islower()) for run in runs)
    return has_a_key or has_a_secret_parameter(url) or parts.hostname == "hooks.slack.com"
