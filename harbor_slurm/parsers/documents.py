"""Reads a tool's JSON out of whatever was printed or pasted around it."""

import json
from typing import Any

import msgspec


def json_at(text: str, start: int) -> Any:
    """Returns the JSON document that starts at this offset, or None if no whole one does."""
    try:  # json tells where it ends, and msgspec refuses escapes that are no text
        return msgspec.json.decode(text[start : json.JSONDecoder().raw_decode(text, max(start, 0))[1]])
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
