"""Works out which node a loose file is from."""

import os
import re
from collections.abc import Sequence

from harbor_slurm.cases.output.host_resolver import short
from harbor_slurm.model.case import UNNAMED
from harbor_slurm.parsers.files.recognise import Contents
from harbor_slurm.parsers.logs import sosreport

_PLAIN_WORDS = re.compile(
    r"dmesg|kern(el)?|syslog|messages|journal(ctl)?|kmsg|console|ibstat(us)?|lspci|v+|nvidia|smi|q|x|bug|report|fabric(manager)?"
    r"|logs?|out(put)?|ecc|node|host|gpu|old|new|before|after|full|standard input|[\d]+|[a-z]"
)
_TOOL = re.compile(r"dmesg|kern|syslog|messages|journal|kmsg|console|ibstat|lspci|smi|bug.report|fabric.?manager")
_NO_HOST = re.compile(rf"(?i){_TOOL.pattern}|(?:run|try|test|part|log|out|boot|day|file|job|case|gpu(?=.$))[-_]?\d")
_TICKET = re.compile(r"(?i)(?:inc|ritm|req|chg|sr|cs|rt|case|ticket|issue|bug|jira|rma|job|slurm)[-_#]?\d+|\d+")


class FileNodes:
    """Names each file's node by what the file says, else by its path, else as the only host that there is."""

    def __init__(self, files: Sequence[Contents], job_hosts: set[str]) -> None:
        of_machines = [
            contents for contents in files if contents.devices or (contents.digest and contents.digest.kind == "system")
        ]
        known = job_hosts | {short(contents.host) for contents in files if contents.host}
        known |= {short(host) for contents in of_machines if contents.digest for host in contents.digest.hosts if host}
        of_trees = {
            sosreport.tree_of(contents.origin): contents.host
            for contents in files
            if contents.host and not contents.recognised
        }
        self._names: dict[int, str] = {}
        self.guessed: set[str] = set()
        for contents in of_machines + [
            contents for contents in files if contents.digest and contents.digest.kind != "system"
        ]:
            device_hosts = {device.host for device in contents.devices}
            name = contents.host or (device_hosts.pop() if len(device_hosts) == 1 else None)
            name = (
                name
                or next((host for tree, host in of_trees.items() if contents.origin.startswith(tree)), None)
                or _known_in(contents.origin, known)
            )
            if (
                name := name
                or sosreport.host_by_name(contents.origin)
                or _guess(contents.origin)
                or _guess(contents.name)
            ):
                self._names[id(contents)] = short(name)
        unnamed = [contents for contents in of_machines if id(contents) not in self._names]
        self._names |= dict(zip(map(id, unnamed), _told_apart([contents.origin for contents in unnamed]), strict=False))
        named = {self._names[id(contents)] for contents in of_machines if id(contents) in self._names}
        self.guessed = (
            named - known - {short(device.host) for contents in files for device in contents.devices if device.host}
        )
        self._only = next(iter(known | named)) if len(known | named) == 1 else UNNAMED

    def of(self, file: Contents) -> str:
        return self._names.get(id(file), self._only)


def _known_in(path: str, hosts: set[str]) -> str | None:
    """Returns the longest known host in the file's name, or else in its folder's."""
    root = sosreport.root_of(path)
    for piece in reversed((root or path).rstrip("/").split("/")[-1 if root else -2 :]):
        words = list(re.finditer("[A-Za-z0-9]+", piece[:300]))
        spans = (piece[first.start() : last.end()] for at, first in enumerate(words) for last in words[at : at + 8])
        if named := [span for span in spans if span in hosts]:
            return max(named, key=len)
    return None


def _told_apart(paths: list[str]) -> list[str]:
    """Returns the one word in which paths such as `gpu06/dmesg` and `gpu07/dmesg` differ, if it can be a host."""
    words = [re.split("[/.]", path) for path in paths]
    columns = [column for column in zip(*words, strict=False) if len(set(column)) > 1]
    if len(columns) != 1 or len({len(own) for own in words}) > 1:
        return []
    are_hosts = all(re.fullmatch(r"[A-Za-z][\w-]*\d", word) and not _NO_HOST.match(word) for word in columns[0])
    return list(columns[0]) if are_hosts else []


def _guess(path: str) -> str | None:
    """Returns the host in a file name such as `gpu-b12.dmesg` or `dmesg-gpu07.txt`."""
    stem, _, ending = os.path.basename(path).partition(".")
    if _TOOL.search(ending) and not _TOOL.search(stem) and not _PLAIN_WORDS.fullmatch(stem):
        return None if _TICKET.fullmatch(stem) else stem
    rest = re.sub(rf"(?:nvidia-)?(?:{_TOOL.pattern})(?:ctl|el|us)?(?:[-_][qvx]+\b)*", "", stem).strip("-_")
    is_a_name = re.fullmatch(r"[A-Za-z][\w-]*\d[\w-]*", rest) and not re.match("(?i)xid|gpu.$|boot", rest)
    return rest if rest != stem and is_a_name and not _TICKET.fullmatch(rest) else None
