"""Who waits for whom, and the ranks at which that ends.

Ranks wait in operations, and an operation waits for each member that has not completed it. With one node for
each group's first unfinished collective, the graph is as large as the groups' lists of members, and no larger.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from harbor_slurm.parsers.flight_recorder.dumps import KEPT_CALLS, Call, Dump, Transfer, Work
from harbor_slurm.parsers.flight_recorder.graphs import closed_components
from harbor_slurm.parsers.flight_recorder.groups import Group, Groups

Kind = Literal["mismatch", "gpu", "python", "no dump", "cycle", "transport"]


@dataclass(eq=False)
class Operation:
    """A collective or a transfer that ranks are waiting in."""

    group: Group
    number: int | None  # of a collective
    ends: tuple[int | None, int | None] = (None, None)  # of a transfer: from and to
    enqueued: dict[int, Work] = field(default_factory=dict)  # by rank, and not completed there
    absent: list[int] = field(default_factory=list)
    without_dump: list[int] = field(default_factory=list)
    unseen: bool = False  # it may wait for ranks of which nothing is known


@dataclass
class Root:
    """A point at which waiting ends: the ranks that others wait for, and why."""

    kind: Kind
    ranks: list[int]
    operations: list[Operation]
    ways: list[tuple[Call, list[int]]] = field(default_factory=list)  # of a mismatch


class Waits:
    """The graph of who waits for whom, and its roots."""

    def __init__(self, groups: Groups, every_dump: bool) -> None:
        """A missing dump counts as evidence only if `every_dump` was read, and most ranks left one."""
        self._groups, self._dumps = groups, groups.dumps
        self._silent = groups.without_dump if every_dump and len(groups.without_dump) < len(self._dumps) else set()
        self.roots: list[Root] = []
        self.operations: list[Operation] = []
        self._mismatched: set[str] = set()
        self._stopped: set[int] = set()
        collectives: dict[str, dict[int, Work]] = defaultdict(dict)
        for rank, dump in self._dumps.items():
            for work in dump.pending:
                if not work.transfers:
                    collectives[work.group][rank] = work
        transfers = self._transfers()
        for name, works in collectives.items():
            self._find_mismatch(groups.by_name[name], works)
            if name not in self._mismatched:
                self._find_stopped_gpus(groups.by_name[name], works)
        for operation in transfers:
            self._find_stopped_end(operation)
        for name, works in collectives.items():
            if running := {rank: work for rank, work in works.items() if rank not in self._stopped}:
                self.operations.append(self._collective(groups.by_name[name], works, running))
        self.operations += [operation for operation in transfers if operation.enqueued.keys() - self._stopped]
        if not self.operations and not any(work.given_up for dump in self._dumps.values() for work in dump.pending):
            self.roots = []  # nobody waits, so the last work was merely under way
        self._find_idle(collectives)
        self._find_dead_ends()

    def _find_mismatch(self, group: Group, works: dict[int, Work]) -> None:
        """Finds ranks that made another call than the rest. A wrong call can complete, and hang a later one."""
        first_open = min(work.number for work in works.values())
        numbers = range(first_open - (0 if group.has_transfers else KEPT_CALLS), first_open + 1)
        for number in numbers:
            if number in group.calls and len(ways := group.ways(number)) > 1:
                odd = ways if len(ways[-1][1]) == len(ways[-2][1]) else ways[:-1]
                operation = Operation(group, number, enqueued=works)
                self.roots.append(Root("mismatch", [rank for _, ranks in odd for rank in ranks], [operation], ways))
                self._mismatched.add(group.name)
                return

    def _find_stopped_gpus(self, group: Group, works: dict[int, Work]) -> None:
        """Finds ranks that enqueued what others have completed or started, and did not get as far themselves."""
        furthest = group.furthest()
        behind = [rank for rank, work in works.items() if group.needed_all(work.number - 1, furthest)]
        # A collective that stalls in the transport can still end on a few ranks.
        if 2 * len(behind) > max(len(group.listed), len(group.dumps)):
            behind = [rank for rank in behind if works[rank].number < furthest]
        started = {work.number for work in works.values() if work.started}
        behind += [rank for rank, work in works.items() if work.number in started and self._never_launched(rank, work)]
        for rank in behind:
            self._stop(rank, Operation(group, works[rank].number, enqueued={rank: works[rank]}))

    def _never_launched(self, rank: int, work: Work) -> bool:
        return not work.started and not work.overtaken and self._dumps[rank].pending[0] is work

    def _stop(self, rank: int, operation: Operation) -> None:
        if rank not in self._stopped:
            self._stopped.add(rank)
            self.roots.append(Root("gpu", [rank], [operation]))

    def _transfers(self) -> list[Operation]:
        """Pairs each first open send with the first open receive, since two ranks' transfers complete in order."""
        operations: dict[tuple[object, ...], Operation] = {}
        for rank, dump in self._dumps.items():
            for work in dump.pending:
                group = self._groups.by_name[work.group]
                for transfer in work.transfers:
                    peer = _peer(group, rank, transfer)
                    ends = (rank, peer) if transfer.sends else (peer, rank)
                    operations.setdefault((group.name, ends), Operation(group, None, ends)).enqueued.setdefault(
                        rank, work
                    )
        for operation in operations.values():
            for end in set(operation.ends) - operation.enqueued.keys():
                if end is not None and end in self._dumps:
                    operation.absent.append(end)
                elif end is not None and end in self._silent:
                    operation.without_dump.append(end)
                else:
                    operation.unseen = True
        return list(operations.values())

    def _find_stopped_end(self, operation: Operation) -> None:
        other_end_started = any(work.started for work in operation.enqueued.values())
        for rank, work in operation.enqueued.items():
            done = [peer for peer in operation.absent if _has_done(operation, self._dumps[peer], self._dumps[rank])]
            operation.absent = [peer for peer in operation.absent if peer not in done]
            # A small send completes before its receive is launched, and a batch waits for its slowest peer.
            left_behind = done and len(work.transfers) == 1 and self._dumps[rank].pending[0] is work
            if left_behind or (other_end_started and self._never_launched(rank, work)):
                self._stop(rank, operation)

    def _collective(self, group: Group, works: dict[int, Work], running: dict[int, Work]) -> Operation:
        number = min(work.number for work in running.values())
        operation = Operation(group, number, enqueued=works)
        operation.absent = [rank for rank in group.dumps if rank not in works and group.enqueued(rank) < number]
        others = [rank for rank in group.listed if rank not in group.dumps] if group.listed else self._silent
        operation.without_dump = [rank for rank in others if rank in self._silent]
        unknown_members = not group.listed and not operation.absent and not operation.without_dump
        operation.unseen = unknown_members or len(operation.without_dump) < len(others)
        return operation

    def _find_idle(self, collectives: dict[str, dict[int, Work]]) -> None:
        """Finds ranks that have completed all that they enqueued, and have not enqueued what another did."""
        idle: dict[int, Operation] = {}
        for operation in self.operations:
            group, absent = operation.group, operation.absent
            if operation.number is not None:
                last = max(group.enqueued(rank) for rank in collectives[group.name] if rank not in self._stopped)
                absent = [rank for rank in group.dumps if group.enqueued(rank) < last]
            for rank in absent:
                if not self._dumps[rank].pending and (rank not in idle or _is_next(operation, idle[rank])):
                    idle[rank] = operation
        # A rank that stopped after a mismatched collective is explained by it.
        callers = {rank for root in self.roots for _, ranks in root.ways for rank in ranks}
        self.roots += [Root("python", [rank], [operation]) for rank, operation in idle.items() if rank not in callers]

    def _find_dead_ends(self) -> None:
        """Finds the parts of the graph that wait for nothing beyond themselves, and have no root yet."""
        explained = "explained"
        edges: dict[object, list[object]] = defaultdict(list)
        for operation in self.operations:
            edges[operation] = [*operation.enqueued, *operation.absent, *operation.without_dump]
            if operation.unseen or operation.group.name in self._mismatched:
                edges[operation].append(explained)
            # A rank without a dump may be waiting wherever its peers are.
            for rank in (*operation.without_dump, *(r for r, work in operation.enqueued.items() if not work.queued)):
                edges[rank].append(operation)
        for root in self.roots:
            edges.update({rank: [explained] for rank in root.ranks})
        for component in closed_components(edges):
            operations = [node for node in component if isinstance(node, Operation)]
            if operations and (new_root := self._root_of(sorted(operations, key=_sort_key))):
                self.roots.append(new_root)

    def _root_of(self, operations: list[Operation]) -> Root | None:
        ready = [
            operation
            for operation in operations
            if not operation.absent
            and all(work.started or self._dumps[rank].pending[0] is work for rank, work in operation.enqueued.items())
        ]
        if lacking := [operation for operation in ready if operation.without_dump]:
            return Root("no dump", sorted({rank for op in lacking for rank in op.without_dump}), lacking)
        waiting = {rank for operation in operations for rank in operation.enqueued}
        if any(operation.without_dump for operation in operations) or any(self._dumps[r].lost_work for r in waiting):
            return None
        if ready:
            return Root("transport", [], ready)
        # Work that a rank went on past does not show that it is waiting.
        went_on = {
            rank: operation
            for operation in operations
            for rank in operation.absent
            if all(work.overtaken for work in self._dumps[rank].pending)
        }
        if 0 < len(went_on) < len(waiting):
            return Root("python", list(went_on), list(went_on.values()))
        if not any(op.absent or any(work.queued for work in op.enqueued.values()) for op in operations):
            return Root("transport", [], operations)
        return Root("cycle", _out_of_order(operations), operations)


def _peer(group: Group, rank: int, transfer: Transfer) -> int | None:
    if transfer.peer is None:
        return next((other for other in group.listed if other != rank), None) if len(group.listed) == 2 else None
    return group.listed[transfer.peer] if transfer.peer < len(group.listed) else None


def _has_done(operation: Operation, peer: Dump, own: Dump) -> bool:
    """Whether the peer has completed its half of a transfer. Only whole histories, or a group of two, can show that."""
    group, work = operation.group, operation.enqueued[own.rank]
    if peer.transfers_done is not None and own.transfers_done is not None and own.rank in group.listed:
        sends = operation.ends[0] == own.rank
        theirs = peer.transfers_done[group.name, Transfer(not sends, group.listed.index(own.rank))]
        return theirs > own.transfers_done[group.name, Transfer(sends, group.listed.index(peer.rank))]
    return len(group.listed) == 2 and peer.last_transfer_done.get(group.name, 0) >= work.number > 0


def _is_next(operation: Operation, other: Operation) -> bool:
    """Whether ranks are in it, and only queued for the other."""
    first, second = (next(iter(either.enqueued.values())).queued for either in (operation, other))
    return second and not first


def _sort_key(operation: Operation) -> tuple[object, ...]:
    return len(operation.group.name), operation.group.name, min(operation.enqueued)


def _out_of_order(operations: list[Operation]) -> list[int]:
    """Returns the ranks of a cycle, except those of one operation that most of them agree on."""
    inside = [{rank for rank, work in operation.enqueued.items() if not work.queued} for operation in operations]
    everyone, most = set().union(*inside), max(inside, key=len)
    return sorted(everyone - most if len(everyone) > len(most) > len(everyone) / 2 else everyone)
