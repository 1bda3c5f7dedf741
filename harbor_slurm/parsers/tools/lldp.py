"""`lldpctl -f json0`, and the plain `json`, whose shape changes with the number of items."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from harbor_slurm.parsers.documents import json_at


class Neighbour(NamedTuple):
    """The switch port at the other end of a cable."""

    chassis: str
    name: str
    port: str


def read(text: str) -> dict[str, Neighbour]:
    """Returns the neighbours by interface."""
    try:
        top = _first(json_at(text, text.find("{")).get("lldp"))
        neighbours = {}
        for interface, body in _named(top.get("interface")):
            for name, chassis in _named(body.get("chassis")):
                identity, port = _value(chassis.get("id")), _value(_first(body.get("port")).get("id"))
                if identity and port:
                    neighbours[interface] = Neighbour(identity, name or identity, port)
    except (AttributeError, TypeError, RecursionError):
        return {}
    return neighbours


def _first(item: Any) -> Any:
    return (item[0] if isinstance(item, list) and item else item) or {}


def _value(item: Any) -> str:
    item = _first(item)
    return (item if isinstance(item, str) else str(item.get("value", "")))[:100]


def _named(items: Any) -> Iterator[tuple[str, Any]]:
    for item in items if isinstance(items, list) else [items or {}]:
        if "name" in item or "id" in item:
            yield _value(item.get("name")), item
        else:
            yield from item.items()
