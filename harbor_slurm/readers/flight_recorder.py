"""PyTorch's flight-recorder dumps: each rank's last collectives, lined up to find where the ranks parted."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from harbor_slurm import hostlist
from harbor_slurm.errors import BadInput
from harbor_slurm.evidence.digest import Digest, Hit, Role, Small, Stamp
from harbor_slurm.readers import plain_pickle

MAX_BYTES = 32 << 20
KEPT = 64  # collectives of each group, from the first that did not complete
_EQUAL_SIZES = re.compile("all_?reduce|broadcast|_base$|into_tensor")  # the others may differ between ranks
_Name = Annotated[str, Meta(max_length=1000)]  # bounded, since a pickle can give every entry the same long one


class _Entry(Struct):
    profiling_name: _Name = ""
    process_group: Annotated[list[_Name], Meta(max_length=8)] = []
    pg_id: Small = 0
    collective_seq_id: Small | None = None
    seq_id: Small = 0  # before PyTorch 2.4
    is_p2p: bool = False
    state: str = ""
    input_sizes: Any = None
    input_dtypes: Any = None
    time_created_ns: int = 0


class _Group(Struct):
    ranks: Any = ""


class _Status(Struct):
    last_completed_collective: int = -1


class _File(Struct):
    entries: list[_Entry]
    pg_config: dict[str, _Group] = {}
    pg_status: dict[str, _Status] = {}


@dataclass
class Collective:
    call: str
    done: bool
    time: float


@dataclass
class Dump:
    file: str
    rank: int
    groups: dict[str, dict[int, Collective]]
    members: dict[str, set[int]]


def read(file: str, data: bytes) -> Dump:
    try:
        raw = plain_pickle.loads(data) if data[:1] == b"\x80" else msgspec.json.decode(data)
        dump = msgspec.convert(raw, _File, strict=False)
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        raise BadInput("not a flight-recorder dump") from None
    rank = re.search(r"([0-9]{1,7})(?:\.[A-Za-z]+)*$", file)
    if not rank:
        raise BadInput("a flight-recorder dump whose name does not end in its rank")
    groups: dict[str, dict[int, Collective]] = defaultdict(dict)
    # Gloo leaves every entry "scheduled", and counts what has completed only for the group.
    counted = {} if any(entry.state == "completed" for entry in dump.entries) else dump.pg_status
    for entry in dump.entries:
        if not entry.is_p2p and not re.search("send|recv", entry.profiling_name):
            name = entry.profiling_name.rpartition(":")[2][:60]
            shape = f" of {_brief(entry.input_sizes)} {_brief(entry.input_dtypes)}" if _EQUAL_SIZES.search(name) else ""
            group = entry.process_group[0] if entry.process_group else str(entry.pg_id)
            number = entry.seq_id if entry.collective_seq_id is None else entry.collective_seq_id
            time = min(max(entry.time_created_ns // 10**9, 0), 9 * 10**9)
            done = (
                entry.state == "completed"
                or number <= counted.get(str(entry.pg_id), _Status()).last_completed_collective
            )
            groups[group][number] = Collective(name + shape, done, time)
    for group, calls in groups.items():
        numbers = sorted(calls)
        stuck = next((i for i, number in enumerate(numbers) if not calls[number].done), len(numbers))
        groups[group] = {number: calls[number] for number in numbers[max(stuck - KEPT, 0) : stuck + KEPT]}
    members = {name: set(map(int, re.findall("[0-9]{1,7}", _text(one.ranks)))) for name, one in dump.pg_config.items()}
    return Dump(file, int(rank[1]), groups, members)


def _text(ranks: Any) -> str:
    listed = isinstance(ranks, list) and ",".join(str(rank) for rank in ranks if isinstance(rank, int))
    return ranks if isinstance(ranks, str) else listed or ""


def _brief(value: Any, depth: int = 2) -> str:
    """Bounded, since a pickle's lists can hold themselves."""
    if isinstance(value, list):
        return f"[{', '.join(_brief(item, depth - 1) for item in value[:8])}]" if depth else "..."
    return str(value)[:24] if isinstance(value, int | str) else ""


def compare(dumps: Sequence[Dump], every_dump: bool = True) -> Digest:
    """Unless `every_dump` was read, a rank without one may have left one."""
    digest = Digest(dumps[0].file, "job")
    by_rank = {dump.rank: dump for dump in dumps}
    for group in sorted({name for dump in dumps for name in dump.groups}):
        members = set().union(*(dump.members.get(group, set()) for dump in dumps))
        members |= {dump.rank for dump in dumps if group in dump.groups}
        calls = {rank: by_rank[rank].groups.get(group, {}) for rank in sorted(members & by_rank.keys())}
        open_numbers = [number for mine in calls.values() for number, call in mine.items() if not call.done]
        if open_numbers:
            digest.hits.append(_judge(group, min(open_numbers), calls, members - by_rank.keys(), every_dump))
    # A rank that waits in one group cannot join another, so it is no culprit there.
    waiting = {dump.rank for dump in dumps for mine in dump.groups.values() if any(not c.done for c in mine.values())}
    digest.hits = [
        hit for hit in digest.hits if hit.name != "job.rank_absent" or hit.rank not in waiting
    ] or digest.hits
    return digest


def _judge(group: str, number: int, calls: dict[int, dict[int, Collective]], unread: set[int], every_dump: bool) -> Hit:
    joined = {rank: mine[number] for rank, mine in calls.items() if number in mine}
    absent = [rank for rank, mine in calls.items() if max(mine, default=-1) < number]
    ways: dict[str, list[int]] = defaultdict(list)
    for rank, collective in joined.items():
        ways[collective.call].append(rank)
    where, time = f"collective {number} of group {group[:40]}", min(one.time for one in joined.values())

    def hit(name: str, role: Role, quote: str, rank: int | None = None) -> Hit:
        stamp = Stamp(time, "date") if time else None
        return Hit(name, role, "rank", 0, f"flight recorder, {where}: {quote}"[:400], rank=rank, after=stamp)

    if len(ways) > 1:
        told = [f"rank {_listed(ranks)} called {call}" for call, ranks in sorted(ways.items(), key=lambda w: len(w[1]))]
        return hit("job.collective_mismatch", "cause", "; ".join(told), min(ways.values(), key=len)[0])
    if absent:
        return hit("job.rank_absent", "cause", f"rank {_listed(absent)} never joined it", absent[0])
    if every_dump and unread and len(unread) < len(joined):
        return hit("job.rank_absent", "cause", f"rank {_listed(sorted(unread))} left no dump here", min(unread))
    name = "job.collective_timeout" if unread else "job.collective_stuck"
    return hit(name, "echo", f"{len(joined)} rank(s) called {next(iter(ways))} alike, and it did not finish")


def _listed(ranks: list[int]) -> str:
    return hostlist.ranges(map(str, ranks))[:60]
