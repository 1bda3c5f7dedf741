"""The fixed words of each alternative of a regular expression, cut where a program would piece a line together."""

import re
import sys
from itertools import islice, product
from typing import NamedTuple

if sys.version_info >= (3, 11):
    from re import _parser as op
else:
    import sre_parse as op

MOST_ALTERNATIVES = 20_000
VARIABLE = "\0"
# A number is a value. A colon, a quote or a bracket is where a prefix, a name or another library's words are joined on,
# and a dot is where Python joins a class to its module.
_JOINTS = r"""[\0"`\[\](){}<>=,;]|\B'|'\B|:(?: |$)|\. |\.(?=[A-Z])|\b(?:0x[0-9a-fA-F]*|[0-9]+)\b| - """
_PLACEHOLDER = re.compile(r"%[-+#0-9.*]*(?:hh?|ll?|z)?[a-zA-Z]|\{[^{}]*\}")


class Alternative(NamedTuple):
    phrases: list[str]
    branches: frozenset[int]  # which side of each `|` it takes, and which optional parts


def alternatives(regex, prefixes=()):
    """`prefixes` are what the program's logger puts before a message."""
    joints = re.compile("|".join([*map(re.escape, prefixes), _JOINTS]))
    parsed = op.parse(re.sub(r"\(\?[a-zA-Z]+\)", "", regex).replace(r"\z", "$"))
    return [Alternative(_phrases(joints.split(text)), branches) for text, branches in _branch(parsed)]


def ignores_case(regex):
    return bool(re.search(r"\(\?i|\[(?i:([a-z])\1)\]", regex))


def of_a_format(text):
    """Its fixed parts."""
    return [" ".join(part.split()) for part in _PLACEHOLDER.split(text) if part.strip()]


def of_a_text(text):
    return _phrases(re.split(_JOINTS, text))


def _phrases(parts):
    stripped = (" ".join(part.split()).strip(" .:!*#@/-_|+") for part in parts)
    return [part for part in stripped if len(re.findall("[A-Za-z]", part)) >= 4]


def _branch(items):
    return [(text, branches | {id(items)}) for text, branches in _sequence(items)]


def _sequence(items):
    choices = [_item(kind, value) for kind, value in items]
    return [
        ("".join(text for text, _ in parts), frozenset().union(*(branches for _, branches in parts)))
        for parts in islice(product(*choices), MOST_ALTERNATIVES)
    ]


def _only(text):
    return [(text, frozenset())]


def _item(kind, value):
    if kind is op.LITERAL:
        return _only(chr(value))
    if kind is op.AT:
        return _only("")
    if kind is op.IN and all(member is op.LITERAL for member, _ in value):
        letters = {chr(code).lower() for _, code in value}
        return _only(letters.pop() if len(letters) == 1 else VARIABLE)
    if kind is op.SUBPATTERN:
        edge = VARIABLE if value[0] else ""  # what a group captures is a value, put in at run time
        return [(edge + text + edge, branches) for text, branches in _sequence(value[3])]
    if kind is op.BRANCH:
        return [pieces for branch in value[1] for pieces in _branch(branch)]
    if kind in (op.MAX_REPEAT, op.MIN_REPEAT):
        least, most, items = value
        pieces = _branch(items)
        if most == 1 and all(len(text) > 1 for text, _ in pieces):
            return pieces if least else _only("") + pieces
        if any(len(text) >= 4 for text, _ in pieces):
            return [(VARIABLE + text + VARIABLE, branches) for text, branches in pieces]
    return _only(VARIABLE)
