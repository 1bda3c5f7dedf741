"""Reads what slurm.conf, gres.conf and cgroup.conf say of one node's GPUs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec import Struct

from harbor_slurm.collectors.forked import Forked
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

USUAL_PLACES = (
    "/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/usr/local/etc/slurm.conf", "/opt/slurm/etc/slurm.conf",
    "/run/slurm/conf/slurm.conf",
)  # fmt: skip
GIVE_UP_AFTER = 60.0
MOST_BYTES, MOST_FILES = 1 << 24, 1000
_SHARED = ("shard", "mps")
_PAIR = re.compile(r'(\w+)\s*=\s*("[^"]*"|\S+)')
Keys = dict[str, str]


class GpuConf(Struct):
    """One node's GPUs, as Slurm is configured."""

    count: int | None = None  # by the node's line in slurm.conf. None: it has no line, as with a dynamic node
    types: list[str] = []
    devices: list[tuple[str, str]] = []  # gres.conf's types and files, as listed
    detect: str = ""  # AutoDetect
    listed: bool = False  # gres.conf was read whole
    managed: bool | None = None  # whether the cluster hands out GPUs at all
    shared: bool = False  # the node also offers shards or MPS
    fenced: bool = False  # a job can open only the GPUs that it was given


def find(*known: str) -> str:
    """Returns the path of slurm.conf: the first of these that is set, or else where it usually is."""
    return next(filter(None, known), "") or next(filter(os.path.exists, USUAL_PLACES), "")


def read(slurm_conf: str, node: str) -> GpuConf | None:
    """Returns None if the file system failed. What a missing or faulty file would have told is left unknown."""
    conf, files = GpuConf(), _Files(os.path.dirname(slurm_conf))
    try:
        for step, name in ((_from_slurm_conf, slurm_conf), (_from_gres_conf, "gres.conf"), (_fence, "cgroup.conf")):
            with suppress(
                FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError, ValueError, BadInput
            ):
                step(conf, files, list(files.lines(os.path.basename(name))), node)
    except OSError:
        return None
    return conf


class _Files:
    """Parses Slurm's syntax, after src/common/parse_config.c. A relative Include is taken from slurm.conf's folder."""

    def __init__(self, folder: str) -> None:
        self._folder, self._opened = folder, 0
        self.settings: Keys = {}  # the last of each key, outside the lines of nodes and partitions

    def lines(self, name: str, depth: int = 0) -> Iterator[Keys]:
        self._opened += 1
        if depth > 20 or self._opened > MOST_FILES:
            raise BadInput(f"{name} includes itself")
        with open(os.path.join(self._folder, name), encoding="utf-8-sig", errors="replace") as file:
            text = re.sub(r"(?<!\\)#.*", "", file.read(MOST_BYTES))
        for line in re.sub(r"\\[ \t]*\n", "", text).splitlines():
            if include := re.match(r"\s*include\s+(\S+)", line, re.I):
                if "*" not in include[1]:  # Slurm skips a pattern
                    cluster = self.settings.get("clustername", "").lower()
                    yield from self.lines(include[1].replace("%c", cluster), depth + 1)
            elif keys := {key.lower(): value.strip('"') for key, value in _PAIR.findall(line)}:
                self.settings |= {} if keys.keys() & {"nodename", "partitionname"} else keys
                yield keys


def _names(nodes: str, node: str) -> bool:
    """Returns whether a hostlist has this node. A large cluster has thousands of lists, and few are worth expanding."""
    stems = (item.partition("[")[0] for item in nodes.split(","))
    return any(node.startswith(stem) for stem in stems) and node in hostlist.expand(nodes)


def _from_slurm_conf(conf: GpuConf, files: _Files, lines: list[Keys], node: str) -> None:
    if lines:
        conf.managed = "gpu" in files.settings.get("grestypes", "").lower().split(",")
    default = ""
    for keys in (keys for keys in lines if "nodename" in keys):
        if keys["nodename"].upper() == "DEFAULT":
            default = keys.get("gres", default)
        elif _names(keys["nodename"], node):
            # NAME[:TYPE][:no_consume][:COUNT], by slurm.conf(5)
            resources = [
                resource.split(":") for resource in re.sub(r"\(.*?\)", "", keys.get("gres", default)).lower().split(",")
            ]
            gpus = [words[1:] for words in resources if words[0] == "gpu"]
            conf.count = sum(int(words[-1]) if words and words[-1].isdecimal() else 1 for words in gpus)
            conf.types = [words[0] for words in gpus if words and not words[0].isdecimal() and words[0] != "no_consume"]
            conf.shared = any(words[0] in _SHARED for words in resources)
            conf.managed = conf.managed or bool(gpus)


def _from_gres_conf(conf: GpuConf, files: _Files, lines: list[Keys], node: str) -> None:
    devices, everywhere, here = [], "", ""
    for keys in lines:
        if "nodename" not in keys:
            everywhere = keys.get("autodetect", everywhere)
        elif _names(keys["nodename"], node):
            here = keys.get("autodetect", here)
        else:
            continue
        name = keys.get("name", "").lower()
        conf.shared |= name in _SHARED and conf.count is None
        if name == "gpu":
            paths = hostlist.expand(keys.get("file") or keys.get("files") or keys.get("multiplefiles", ""))
            devices += [
                (keys.get("type", "").lower(), path) for path in paths[: 1 if "multiplefiles" in keys else None]
            ]
    conf.devices, conf.detect, conf.listed = devices, (here or everywhere).lower(), True
    if conf.count is None and (devices or conf.detect not in ("", "off")):
        conf.managed = True


def _fence(conf: GpuConf, files: _Files, lines: list[Keys], node: str) -> None:
    constrained = files.settings.get("constraindevices", "").lower() in ("yes", "true", "up", "1")
    conf.fenced = constrained and "cgroup" in files.settings.get("taskplugin", "")


class CachedConf:
    """Reads the files in a fork, as Slurm's folder is often on NFS. Until it answers, the last answer is used."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._known: dict[tuple[str, str], GpuConf] = {}
        self._fresh: set[tuple[str, str]] = set()
        self._reading: tuple[tuple[str, str], Forked[GpuConf]] | None = None

    def expire(self) -> None:
        self._fresh.clear()

    def read(self, slurm_conf: str, node: str) -> GpuConf | None:
        """Waits at most `seconds` for a fresh answer. If `slurm_conf` is empty, the file is looked for."""
        key = slurm_conf, node
        self._receive(0)
        if key not in self._fresh and not self._reading:
            with suppress(OSError):
                self._reading = key, Forked(partial(find_and_read, *key), GpuConf, GIVE_UP_AFTER, nice=0)  # type: ignore[arg-type]
                self._receive(self._seconds)
        return self._known.get(key)

    def _receive(self, seconds: float) -> None:
        if not self._reading:
            return
        key, fork = self._reading
        if conf := fork.wait(seconds):
            self._known[key] = conf
        if fork.pipe is None and not fork.timed_out:
            self._fresh.add(key)
            self._reading = None
        elif fork.gone():
            self._reading = None


def find_and_read(slurm_conf: str, node: str) -> GpuConf | None:
    path = find(slurm_conf)
    return read(path, node) if path else GpuConf()
