"""Finds the host of a rank, a task or a peer's address, as far as a job's output tells."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.parsers.numbers import whole

FEWEST_RANKS_A_NODE = 4


def short(host: str) -> str:
    """Returns a host's name without its domain. An IPv4 address is left whole."""
    return host if host.replace(".", "").isdigit() else host.partition(".")[0]


class HostResolver:
    """Learns from all lines that name a host, so as to place those that do not."""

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
        self._firsts = sorted(self._first_ranks)
        self._tasks.sort(key=lambda entry: entry[0].start)
        self._task_starts = [tasks.start for tasks, _ in self._tasks]

    @property
    def hosts(self) -> set[str]:
        return set().union(*self._in_file.values())

    def of(self, hit: Hit, file: str) -> str | None:
        """Returns the host on which this line was printed, if it can be told."""
        if hit.host:
            return short(hit.host)
        rank = hit.rank
        if rank in self._ranks:
            return self._ranks[rank]
        if hit.task is not None:
            at = bisect_right(self._task_starts, hit.task)
            if host := next((host for tasks, host in self._tasks[max(at - 64, 0) : at] if hit.task in tasks), None):
                return host
        if rank is not None and hit.local_rank is not None:
            return self._first_ranks.get(rank - hit.local_rank)
        if rank is not None and self._first_ranks:
            first = self._firsts[at - 1] if (at := bisect_right(self._firsts, rank)) else None
            if first is not None and rank - first < max(self._per_node, FEWEST_RANKS_A_NODE * (first % 4 == 0)):
                return self._first_ranks[first]
            return None
        only = self._in_file[file]
        unnumbered = hit.task is None and (rank is None or (not self._ranks and hit.role == "cause"))
        return next(iter(only)) if len(only) == 1 and unnumbered else None

    def of_peer(self, peer: str) -> str | None:
        """Returns the host of a peer that is given by address or by name."""
        is_a_name = any(c.isalpha() for c in peer) and ":" not in peer
        return self._addresses.get(peer) or (short(peer) if is_a_name else None)
