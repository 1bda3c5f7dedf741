"""The files in which the settings keep their secrets."""

from collections.abc import Iterator

from msgspec import Struct

from harbor_slurm.util import secret_file

_KEYS = ("password_file", "token_file", "url_file", "secret_file", "key_file")


def refuse_exposed(settings: Struct) -> None:
    """Refuses settings that name a secret's file which others can read. A missing file is reported when it is used."""
    for key, path in _named_in(settings, ""):
        secret_file.refuse_if_exposed(path, key)


def _named_in(section: object, prefix: str) -> Iterator[tuple[str, str]]:
    if isinstance(section, Struct):
        section = {key: getattr(section, key) for key in section.__struct_fields__}
    for key, value in section.items() if isinstance(section, dict) else ():
        if key in _KEYS and isinstance(value, str):
            yield prefix + key, value
        else:
            yield from _named_in(value, f"{prefix}{key}.")
