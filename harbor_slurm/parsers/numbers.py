"""Reads numbers from other programs' text. What is no number, or does not fit 64 bits, is None and never zero."""

import re

_LEADING = re.compile(r"\s*(-?\d{1,15}(?:\.\d{1,15})?(?:[eE][+-]?\d\d?)?)(?![\d.]|x[0-9a-fA-F])")
_MOST_DIGITS = 18


def number(text: str | None) -> float | None:
    """Returns the number that a value starts with. `N/A` and `Unknown Error` have none."""
    match = _LEADING.match(text or "")
    if not match or abs(value := float(match[1])) >= 10**_MOST_DIGITS:
        return None
    return int(value) if value.is_integer() else value


def whole(text: object) -> int | None:
    """Returns the integer if the text is nothing but digits."""
    digits = str(text)
    return int(digits) if digits.isdecimal() and len(digits) <= _MOST_DIGITS else None
