"""Ways to spoil an input that get further than flipped bits do."""

import json
import re
from collections import defaultdict
from copy import deepcopy

NUMBERS = [
    0,
    -1,
    1,
    2,
    0.5,
    255,
    2**31,
    2**53,
    2**63 - 1,
    2**64,
    -(2**63),
    10**400,
    1e10 - 1,
    9e10,
    1e18,
    1e308,
    5e-324,
]
WORDS = ["", " ", "/", ".", "..", "a/b/c", "{", "{0}", "{node.x}", "%s", "\0", "\n", "\ud800", "²", "٣", "é" * 3000]
WORDS += ["nan", "-inf", "1e999", "-1", "0", "9" * 30, "9" * 5000, "$x", "(", "[", "\\", "job/this", "room/all", "fs/x"]
WORDS += ["!!bool x", "!!int ", "!!timestamp x", "!!binary eA==", "!!set {a}", "2026-13-01", "*a", "<<"]
OTHERS = [None, True, [], {}, [[]], [None], {"": {}}]
_TOKEN = re.compile(rb"\d+|[A-Za-z_]+|\s+|.", re.S)


def spoil_text(data, rng):
    """Replaces a word or a number, or moves, drops or repeats a line."""
    if rng.random() < 0.3:
        pieces = data.splitlines(keepends=True) or [b""]
        pieces[rng.randrange(len(pieces))] = rng.choice(pieces) * rng.choice((0, 1, 2, 5))
        return b"".join(pieces)
    pieces = _TOKEN.findall(data) or [b""]
    numbers = [at for at, piece in enumerate(pieces) if piece.isdigit()]
    at = rng.choice(numbers) if numbers and rng.random() < 0.5 else rng.randrange(len(pieces))
    pieces[at] = str(rng.choice(NUMBERS + WORDS)).encode(errors="surrogatepass")
    return b"".join(pieces)


def stretch(data, rng, size):
    """Repeats a short run of tokens, which shows up whatever takes more than linear time."""
    pieces = _TOKEN.findall(data) or [b"\n"]
    at = rng.randrange(len(pieces))
    run = b"".join(pieces[at : at + rng.choice((1, 1, 1, 2, 3, 5, 8, 13, 40, 100))])
    rest = b"".join(pieces[at:]) if rng.random() < 0.5 else b"!\n"
    return b"".join(pieces[:at]) + run * (size // len(run)) + rest


def spoil_tree(data, rng, parse=json.loads):
    """Changes values and keeps the syntax. Each field is as likely as another, however many rows it has."""
    try:
        tree = json.loads(json.dumps(parse(data)))
    except Exception:
        return spoil_text(data, rng)
    for _ in range(rng.choice((1, 1, 2, 4))):
        fields = defaultdict(list)
        _gather(tree, (), fields)
        if not fields:
            break
        alike = rng.choice(list(fields.values()))
        donors = rng.choice((alike, rng.choice(list(fields.values()))))
        holder, key = rng.choice(donors)
        change = _change(rng, deepcopy(holder[key]))
        fraction = rng.choice((0, 0, 0.3, 1))
        for holder, key in [slot for slot in reversed(alike) if rng.random() < fraction] or [rng.choice(alike)]:
            change(holder, key)
    return json.dumps(tree).encode()


def _gather(value, path, fields):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        inner = (*path, key if isinstance(key, str) else type(value[key]))
        fields[inner].append((value, key))
        _gather(value[key], inner, fields)


def _change(rng, borrowed):
    how, number, word, other = rng.random(), rng.choice(NUMBERS), rng.choice(WORDS), rng.choice(OTHERS)
    shift = rng.choice((-1, 1)) * rng.choice((0.001, 1, 60, 4000, 10**6))

    def change(holder, key):
        old = holder[key]
        if how < 0.12:
            del holder[key]
        elif how < 0.2 and isinstance(holder, list):
            holder.insert(0, deepcopy(old))
        elif how < 0.2:
            holder[borrowed if isinstance(borrowed, str) else word] = holder.pop(key)
        elif how < 0.45:
            holder[key] = deepcopy(borrowed)
        elif how < 0.55:
            holder[key] = deepcopy(other) if how < 0.48 else number if isinstance(old, str) else word
        elif isinstance(old, int | float):
            holder[key] = old + shift if how < 0.7 and abs(old) < 1e300 else number
        elif isinstance(old, str):
            holder[key] = old + word if how < 0.7 else word
        else:
            holder[key] = old[::-1] if isinstance(old, list) and how < 0.8 else type(old)()

    return change
