"""Lines the dumps up by process group: who is a member, how far each got, and whose dump is out of date."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from harbor_slurm.parsers.flight_recorder.dumps import DEFAULT_GROUP, Call, Dump, Status, Work

MOST_AHEAD = 8  # collectives of unknown kind that one rank may complete without another, as broadcasts
ANOTHER_RUN = 600  # seconds


@dataclass
class Group:
    """One process group, with its members' dumps."""

    name: str
    listed: tuple[int, ...] = ()  # its members in order; Gloo's dumps do not give them
    dumps: dict[int, Dump] = field(default_factory=dict)  # of its members, less those that are out of date
    has_transfers: bool = False
    calls: dict[int, Call] = field(default_factory=dict)

    def enqueued(self, rank: int) -> int:
        return self.dumps[rank].enqueued.get(self.name, 0)

    def completed(self, rank: int) -> int:
        return self.dumps[rank].completed.get(self.name, 0)

    def furthest(self) -> int:
        """Returns the last collective that some member is sure to have completed."""
        return max(map(self._surely_completed, self.dumps), default=0)

    def _surely_completed(self, rank: int) -> int:
        doubtful = [work.number - 1 for work in self.dumps[rank].last_ended if work.group == self.name]
        return min([self.completed(rank), *doubtful])

    def needed_all(self, after: int, until: int) -> bool:
        """Whether no rank could have completed these collectives unless every member took part."""
        numbers = range(after + 1, until + 1)
        return until - after > MOST_AHEAD or any(self.calls[n].needs_all for n in numbers if n in self.calls)

    def ways(self, number: int) -> list[tuple[Call, list[int]]]:
        """Returns the different calls that members made as this collective, the rarest first."""
        ways: dict[object, tuple[Call, list[int]]] = {}
        for rank, dump in self.dumps.items():
            if call := dump.calls.get(self.name, {}).get(number):
                ways.setdefault((call.name, call.size), (call, []))[1].append(rank)
        return sorted(ways.values(), key=lambda way: len(way[1]))


class Groups:
    """All process groups of a job, from each rank's latest dump."""

    def __init__(self, dumps: Sequence[Dump]) -> None:
        latest = {dump.rank: dump for dump in sorted(dumps, key=lambda dump: dump.newest)}
        self.dumps = {rank: _copy(latest[rank]) for rank in sorted(latest)}
        self.by_name: dict[str, Group] = {}
        self.out_of_date: set[int] = set()
        self._find_members()
        listed = {id(group.listed): group.listed for group in self.by_name.values()}
        self.without_dump = set(range(max(latest)) if max(latest) < 2 * len(latest) else ()).union(*listed.values())
        self.without_dump -= latest.keys()
        for group in self.by_name.values():
            _add_status(group)
        self._set_aside(self._of_another_run())
        for group in self.by_name.values():
            for dump in group.dumps.values():
                group.calls |= dump.calls.get(group.name, {})
        self._set_aside({rank for group in self.by_name.values() for rank in _written_too_early(group)})
        self._add_gloo_timeouts()

    def _find_members(self) -> None:
        for dump in self.dumps.values():
            for name in dump.members.keys() | dump.ids.keys():
                # Gloo lists the group that it made last under no name. If that has every rank, it is the default.
                listed = dump.members.get(name, ())
                if name or len(listed) >= len(self.dumps):
                    group = self.by_name.setdefault(name or DEFAULT_GROUP, Group(name or DEFAULT_GROUP))
                    group.listed = max(group.listed, listed, key=len)
                    group.dumps[dump.rank] = dump
                    group.has_transfers |= name in dump.with_transfers
        for group in self.by_name.values():
            members = group.listed or (self.dumps if group.name == DEFAULT_GROUP else ())
            group.dumps |= {rank: self.dumps[rank] for rank in members if rank in self.dumps}

    def _of_another_run(self) -> set[int]:
        """Returns the ranks whose dumps are much older than the others, and yet further on."""
        usual = median([dump.newest for dump in self.dumps.values() if dump.newest] or [0])
        old = {rank for rank, dump in self.dumps.items() if 0 < dump.newest < usual - ANOTHER_RUN}
        ahead = set()
        for group in self.by_name.values():
            recent = max((group.enqueued(rank) for rank in group.dumps if rank not in old), default=None)
            ahead |= {rank for rank in group.dumps if rank in old and recent and group.completed(rank) > recent}
        return ahead

    def _set_aside(self, ranks: set[int]) -> None:
        self.out_of_date |= ranks
        for dumps in (self.dumps, *(group.dumps for group in self.by_name.values())):
            for rank in [rank for rank in dumps if rank in ranks]:
                del dumps[rank]

    def _add_gloo_timeouts(self) -> None:
        """Reopens a rank's last collectives if a member never called them, or called something else."""
        ended: dict[tuple[str, int], list[tuple[Dump, Work]]] = defaultdict(list)
        for dump in self.dumps.values():
            for work in dump.last_ended:
                ended[work.group, work.number].append((dump, work))
        for (name, number), works in sorted(ended.items(), reverse=True):
            group = self.by_name[name]
            lacking = group.needed_all(number - 1, number) and min(map(group.enqueued, group.dumps)) < number
            if lacking or len(group.ways(number)) > 1:
                for dump, work in works:
                    _reopen(dump, work)
        if any(dump.pending for dump in self.dumps.values()):
            # Where the job did hang, a rank that seems idle may have timed out on one that left no dump.
            for dump in self.dumps.values():
                if dump.last_ended and not dump.pending:
                    group = self.by_name[dump.last_ended[-1].group]
                    if len(group.listed) > len(group.dumps) or (not group.listed and len(group.dumps) == 1):
                        _reopen(dump, dump.last_ended[-1])


def _copy(dump: Dump) -> Dump:
    return replace(dump, enqueued=dict(dump.enqueued), completed=dict(dump.completed), pending=list(dump.pending))


def _reopen(dump: Dump, work: Work) -> None:
    later = [other for other in dump.pending if other.group != work.group]
    dump.pending = [work, *later]
    dump.completed[work.group] = work.number - 1


def _add_status(group: Group) -> None:
    """Fills in from the status what the ring buffer has dropped, and what a dump of unfinished work leaves out."""
    if group.has_transfers:
        return
    name = group.name
    usual_id = next((dump.ids[name] for dump in group.dumps.values() if name in dump.ids), name)
    highest = max(map(group.enqueued, group.dumps), default=0)
    for dump in group.dumps.values():
        status = dump.status.get(dump.ids.get(name, usual_id), Status())
        enqueued, completed = status.last_enqueued_collective, max(status.last_completed_collective, 0)
        if enqueued < 0 or (name not in dump.ids and (usual_id in dump.ids.values() or enqueued > highest)):
            continue
        if name not in dump.enqueued:
            dump.enqueued[name], dump.completed[name] = enqueued, enqueued if dump.idle else completed
            if dump.completed[name] < enqueued:
                started = status.last_started_collective > completed
                dump.pending.insert(0, Work(name, completed + 1, started=started))
        elif completed < dump.completed[name] and dump.completed[name] not in dump.calls[name]:
            dump.completed[name] = completed  # the first that it did not complete has left the buffer
            dump.pending = [
                replace(work, number=completed + 1, started=status.last_started_collective > completed, queued=False)
                if work.group == name
                else work
                for work in dump.pending
            ]


def _written_too_early(group: Group) -> list[int]:
    """Returns the ranks that had not yet called a collective which needed them, and which another has completed."""
    furthest = group.furthest()
    return [
        rank
        for rank, dump in group.dumps.items()
        if group.name in dump.enqueued and group.needed_all(group.enqueued(rank), furthest)
    ]
