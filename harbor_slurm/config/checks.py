"""Checks that several sections share. Each raises a ValueError, which msgspec turns into an error with the key."""

import re
from urllib.parse import urlsplit

from msgspec import Struct


def is_path(text: str) -> bool:
    return text.startswith("/") and text.isprintable()


def is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = re.fullmatch(r"https?://[!-~]+", url) and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(usable) and "@" not in parts.netloc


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
