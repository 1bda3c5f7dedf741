"""The files in which the settings keep their secrets."""

from collections.abc import Iterator

from msgspec import Struct

from harbor_slurm.util import secret_file

_KEYS = ("password_file", "token_file", "url_file", "secret_file", "key_file")


def refuse_exposed(settings: Struct) -> None:
    """A file that is missing is told of when it is needed."""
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
