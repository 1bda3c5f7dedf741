"""A model of a job with tensor, data and pipeline groups, which writes dumps in PyTorch's form.

Each rank's program enqueues a step's operations and then waits for its GPU, which runs them in order.
"""

import pickle
from collections import Counter
from dataclasses import dataclass, field

STEPS = 3
START_NS = 1_741_684_448 * 10**9


@dataclass
class Job:
    tensor: int = 2
    data: int = 2
    stages: int = 3
    batched: bool = False  # transfers go through batch_isend_irecv
    python_stops: dict = field(default_factory=dict)  # rank: how many operations it enqueues
    gpu_stops: dict = field(default_factory=dict)  # rank: how many its GPU runs
    gpu_fails: dict = field(default_factory=dict)  # rank: how many it sees complete; what it enqueued still runs
    link_stops: dict = field(default_factory=dict)  # rank: the operation of its that never ends

    def __post_init__(self):
        stage = self.tensor * self.data
        self.size = stage * self.stages
        ranks = range(self.size)
        self.groups = [
            list(ranks),
            *(list(ranks[first : first + self.tensor]) for first in ranks[:: self.tensor]),
            *(
                list(ranks[first + offset : first + stage : self.tensor])
                for first in ranks[::stage]
                for offset in range(self.tensor)
            ),
            *(list(ranks[first::stage]) for first in range(stage)),
        ]
        self.texts = list(map(str, self.groups))
        self.mine = {rank: [] for rank in ranks}
        for name, members in enumerate(self.groups):
            for rank in members:
                self.mine[rank].append(name)
        self.programs = {rank: self._program(rank) for rank in ranks}
        self._run()

    def _program(self, rank):
        """Each operation is its group, its name, and what its partners know it by."""
        world, tensor, data, pipeline = self.mine[rank]
        stage = self.groups[pipeline].index(rank)

        def transfer(verb, peer):
            ends = (stage, peer) if verb == "send" else (peer, stage)
            name = f"{verb} {stage}{'->' if verb == 'send' else '<-'}{peer}"
            return [(pipeline, name, ends)] * (0 <= peer < self.stages)

        layer = [(tensor, "_all_gather_base", None), (tensor, "_reduce_scatter_base", None)]
        step = [*transfer("recv", stage - 1), *layer, *transfer("send", stage + 1)]
        step += [*transfer("recv", stage + 1), *layer, *transfer("send", stage - 1)]
        step += [(data, "all_reduce", None), (world, "all_reduce", None)]
        counts, program = Counter(), []
        for group, name, ends in step * STEPS:
            counts[group, ends] += 1
            program.append((group, name, (group, ends, counts[group, ends])))
        return program

    def enqueued(self, rank):
        length = len(self.programs[rank]) // STEPS
        seen = min(self.ran[rank], self.gpu_fails.get(rank, 10**9))
        return min((seen // length + 1) * length, length * STEPS, self.python_stops.get(rank, 10**9))

    def is_running(self, rank):
        return self.ran[rank] < min(self.enqueued(rank), self.gpu_stops.get(rank, 10**9))

    def _run(self):
        self.ran = dict.fromkeys(self.programs, 0)
        stalled = {self.programs[rank][index][2] for rank, index in self.link_stops.items()}
        arrived, moved = {}, list(self.programs)
        while moved:
            if self.is_running(rank := moved.pop()):
                group, ends, _ = key = self.programs[rank][self.ran[rank]][2]
                arrived.setdefault(key, []).append(rank)
                if len(arrived[key]) == (2 if ends else len(self.groups[group])) and key not in stalled:
                    for member in arrived[key]:
                        self.ran[member] += 1
                    moved += arrived[key]

    def dump(self, rank, only_active=False, timing=False, buffer=2000):
        done = min(self.ran[rank], self.gpu_fails.get(rank, 10**9))
        entries, status, counts = [], {}, Counter()
        for index, (group, name, (_, ends, _)) in enumerate(self.programs[rank][: self.enqueued(rank)]):
            counts[group, bool(ends)] += 1
            started = timing and index == done and (self.is_running(rank) and rank not in self.gpu_fails)
            entry = {
                "pg_id": self.mine[rank].index(group),
                "process_group": (str(group), "undefined"),
                "collective_seq_id": counts[group, False],
                "p2p_seq_id": counts[group, True],
                "profiling_name": f"nccl:{name}",
                "time_created_ns": START_NS + index,
                "input_sizes": [[4096]],
                "input_dtypes": ["Float"],
                "state": "completed" if index < done else "started" if started else "scheduled",
                "retired": index < done,
                "is_p2p": bool(ends),
            }
            if ends and self.batched:
                entries.append(entry | {"state": "scheduled", "retired": False})
                entry |= {"profiling_name": "nccl:coalesced", "is_p2p": False}
            entries.append(entry)
            mine = status.setdefault(str(entry["pg_id"]), {"last_completed_collective": -1})
            mine["last_enqueued_collective"] = counts[group, bool(ends)]
            if index < done:
                mine["last_completed_collective"] = counts[group, bool(ends)]
        entries = [entry | {"record_id": number} for number, entry in enumerate(entries)][-buffer:]
        return {
            "version": "2.9",
            "pg_config": {
                str(name): {"ranks": self.texts[name]} for id, name in enumerate(self.mine[rank]) if str(id) in status
            },
            "pg_status": status,
            "entries": [entry for entry in entries if not only_active or entry["state"] != "completed"],
        }

    def dumps(self, **form):
        return {rank: pickle.dumps(self.dump(rank, **form)) for rank in self.programs}
