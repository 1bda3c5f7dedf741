"""Runs a module of Harbor on nodes through srun, and carries its answer back."""

import base64
import os
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import TypeVar

import msgspec

T = TypeVar("T")
_MARK = "harbor-answer"
_PIECE = 800  # srun keeps a line whole only up to 1,024 bytes
# Harbor may be installed elsewhere on a node than here. A failing step would become the job's derived exit code.
_LAUNCH = """python=$0
[ -x "$python" ] || python=$(dirname "$(readlink -f "$(command -v harbor || echo /none)")")/python
if [ -x "$python" ]; then "$python" -I -m "$@"; else echo "Harbor is not installed on $SLURMD_NODENAME"; fi
exit 0"""
PLAIN_TASKS = ("--export=ALL", "--cpu-bind=none", "--kill-on-bad-exit=0", "--wait=0", "--quiet")


def on_node(module: str, request: msgspec.Struct) -> list[str]:
    return ["/bin/sh", "-c", _LAUNCH, sys.executable, module, msgspec.json.encode(request).decode()]


def environment(keeping: Collection[str] = ()) -> dict[str, str]:
    """srun takes options from the environment, where a job has left those for its own tasks."""
    kept = {"SLURM_CONF", "SLURM_CONF_SERVER", *keeping}
    return {key: value for key, value in os.environ.items() if key in kept or not key.startswith(("SLURM_", "SRUN_"))}


def answer(value: msgspec.Struct) -> None:
    text, node = base64.b64encode(zlib.compress(msgspec.json.encode(value))).decode(), os.environ["SLURMD_NODENAME"]
    for start in range(0, len(text), _PIECE):
        print(f"{_MARK} {node} {text[start : start + _PIECE]}", flush=True)


def answers(output: str, shape: type[T]) -> dict[str, T]:
    """By node. One that was cut off is left out."""
    texts, found = defaultdict[str, str](str), {}
    for node, piece in re.findall(rf"{_MARK} (\S+) (\S+)$", output, re.M):
        texts[node] += piece
    for node, text in texts.items():
        with suppress(ValueError, zlib.error, msgspec.DecodeError):
            found[node] = msgspec.json.decode(zlib.decompress(base64.b64decode(text)), type=shape)
    return found


def complaint(output: str, node: str = "") -> str:
    """The last thing said that is no answer: about this node, if anything is."""
    said = [line.strip() for line in output.splitlines() if line.strip() and _MARK not in line]
    about = [line for line in said if node and re.search(rf"\b{re.escape(node)}\b", line)]
    return "".join((about or said)[-1:])[:300]
