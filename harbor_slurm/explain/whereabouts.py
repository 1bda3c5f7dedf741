"""Which host a file, a rank, a task or a peer's address is of, as far as names and a job's output tell."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from harbor_slurm.evidence.digest import Digest, Hit
from harbor_slurm.readers.numbers import whole

FEWEST_RANKS_A_NODE = 4
_PLAIN_WORDS = re.compile(
    r"dmesg|kern(el)?|syslog|messages|journal(ctl)?|kmsg|console|ibstat(us)?|lspci|v+|nvidia|smi|q|x|bug|report|fabric(manager)?"
    r"|logs?|out(put)?|ecc|node|host|gpu|old|new|before|after|full|standard input|[\d]+|[a-z]"
)
_TOOL = re.compile(r"dmesg|kern|syslog|messages|journal|kmsg|console|ibstat|lspci|smi|bug.report|fabric.?manager")


def short(host: str) -> str:
    return host if host.replace(".", "").isdigit() else host.partition(".")[0]


def node_of_file(name: str, hosts: set[str]) -> str | None:
    """A known host that the path names, else the rest of a name such as `gpu-b12.dmesg` or `dmesg-gpu07.txt`."""
    for piece in reversed(name.split("/")[-2:]):
        named = [
            host
            for host in hosts
            if host in piece and re.search(rf"(?<![A-Za-z0-9]){re.escape(host)}(?![A-Za-z0-9])", piece)
        ]
        if named:
            return max(named, key=len)
    base = os.path.basename(name)
    stem, _, ending = base.partition(".")
    if _TOOL.search(ending) and not _TOOL.search(stem) and not _PLAIN_WORDS.fullmatch(stem):
        return stem
    rest = re.sub(rf"(?:nvidia-)?(?:{_TOOL.pattern})(?:ctl|el|us)?(?:[-_][qvx]+\b)*", "", stem).strip("-_")
    return (
        rest
        if rest != stem and re.fullmatch(r"[A-Za-z][\w-]*\d[\w-]*", rest) and not re.match("(?i)xid|gpu.$|boot", rest)
        else None
    )


class Whereabouts:
    def __init__(self, digests: Sequence[Digest]) -> None:
        self._ranks: dict[int, str] = {}
        self._first_ranks: dict[int, str] = {}  # each node's local rank 0
        self._tasks: list[tuple[range, str]] = []
        self._addresses: dict[str, str] = {}
        self._in_file: dict[str, set[str]] = defaultdict(set)
        self._per_node = 1
        hits = [(digest.file, hit) for digest in digests for hit in digest.hits]
        # NCCL numbers ranks within each communicator; only in the largest are they the job's.
        world = max((whole(hit.fields.get("size")) or 0 for _, hit in hits), default=0)
        for file, hit in hits:
            self._per_node = max(self._per_node, (hit.local_rank or 0) + 1)
            if not hit.host:
                continue
            host, fields = short(hit.host), hit.fields
            self._in_file[file].add(host)
            if hit.rank is not None:
                self._ranks[hit.rank] = host
                if hit.local_rank is not None:
                    self._first_ranks[hit.rank - hit.local_rank] = host
            if hit.task is not None:
                self._tasks.append((range(hit.task, (whole(fields.get("last_task")) or hit.task) + 1), host))
            if "address" in fields:
                self._addresses[str(fields["address"])] = host
            if whole(fields.get("size")) == world and (rank := whole(fields.get("comm_rank"))) is not None:
                self._ranks.setdefault(rank, host)

    @property
    def hosts(self) -> set[str]:
        return set().union(*self._in_file.values())

    def of(self, hit: Hit, file: str) -> str | None:
        if hit.host:
            return short(hit.host)
        rank = hit.rank
        if rank in self._ranks:
            return self._ranks[rank]
        if hit.task is not None and (host := next((host for tasks, host in self._tasks if hit.task in tasks), None)):
            return host
        if rank is not None and hit.local_rank is not None:
            return self._first_ranks.get(rank - hit.local_rank)
        if rank is not None and self._first_ranks:
            first = max((one for one in self._first_ranks if one <= rank), default=None)
            if first is not None and rank - first < max(self._per_node, FEWEST_RANKS_A_NODE * (first % 4 == 0)):
                return self._first_ranks[first]
            return None
        only = self._in_file[file]
        unnumbered = hit.task is None and (rank is None or (not self._ranks and hit.role == "cause"))
        return next(iter(only)) if len(only) == 1 and unnumbered else None

    def of_peer(self, peer: str) -> str | None:
        """A peer is given by address, or by name."""
        is_a_name = any(c.isalpha() for c in peer) and ":" not in peer
        return self._addresses.get(peer) or (short(peer) if is_a_name else None)
