"""Builds the command that runs one of Harbor's modules on another node, and carries its answer back in its output."""

import base64
import os
import re
import sys
import zlib
from collections import defaultdict
from contextlib import suppress
from typing import TypeVar

import msgspec

from harbor_slurm.schedulers.base import NODE_VARIABLE

T = TypeVar("T")
NOT_INSTALLED = "Harbor is not installed"
_PREFIX = "harbor-answer"
_PIECE = 800  # srun keeps a line whole only up to 1,024 bytes
# Harbor may be installed elsewhere on a node than here. A failing step would become the job's derived exit code.
_LAUNCH = f"""python=$0
[ -x "$python" ] || python=$(dirname "$(readlink -f "$(command -v harbor || echo /none)")")/python
if [ -x "$python" ]; then "$python" -I -m "$@"; else echo "{NOT_INSTALLED} on ${NODE_VARIABLE}"; fi
exit 0"""


def command(module: str, request: msgspec.Struct) -> list[str]:
    """Returns a command that runs this module with the request, as JSON, for its one argument."""
    return ["/bin/sh", "-c", _LAUNCH, sys.executable, module, msgspec.json.encode(request).decode()]


def this_node() -> str:
    """Returns the scheduler's name for this node, in a module that such a command runs."""
    return os.environ[NODE_VARIABLE]


def encode_answer(node: str, value: msgspec.Struct) -> list[str]:
    """Returns an answer as lines that survive being mixed with other nodes' lines."""
    text = base64.b64encode(zlib.compress(msgspec.json.encode(value))).decode()
    return [f"{_PREFIX} {node} {text[start : start + _PIECE]}" for start in range(0, len(text), _PIECE)]


def answer(value: msgspec.Struct) -> None:
    """Prints this node's answer."""
    for line in encode_answer(this_node(), value):
        print(line, flush=True)


def answers(output: str, shape: type[T]) -> dict[str, T]:
    """Returns each node's answer. An answer that was cut off is left out."""
    texts, decoded = defaultdict[str, str](str), {}
    for node, piece in re.findall(rf"{_PREFIX} (\S+) (\S+)$", output, re.M):
        texts[node] += piece
    for node, text in texts.items():
        with suppress(ValueError, zlib.error, msgspec.DecodeError):
            decoded[node] = msgspec.json.decode(zlib.decompress(base64.b64decode(text)), type=shape)
    return decoded


def complaint(output: str, node: str = "") -> str:
    """Returns the last line that is no answer, preferring one that names this node."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and _PREFIX not in line]
    about_node = [line for line in lines if node and re.search(rf"\b{re.escape(node)}\b", line)]
    return "".join((about_node or lines)[-1:])[:300]
