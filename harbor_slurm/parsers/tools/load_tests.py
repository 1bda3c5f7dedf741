"""The verdicts of gpu-burn and nccl-tests. Both can exit 0 with a fault, so only their output tells."""

import re
from dataclasses import dataclass, field
from statistics import median

from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.numbers import number
from harbor_slurm.parsers.regexes import compiled

_RANK = compiled(r"# +Rank +([0-9]{1,6}) .*? device +\d+ \[[^\]]*\] *(.*)")


@known_by(r"Gflop/s|Tested \d+ GPUs")
def read_gpu_burn(text: str) -> list[Device]:
    verdicts = compiled(r"(?m)^\s*GPU ([0-9]{1,4}): (OK|FAULTY)$").findall(text.partition("Tested ")[2])
    return [
        Device(
            f"gpu/{index}",
            "gpu",
            "gpu-burn",
            {"index": int(index), "test": "gpu-burn"},
            {"test.failed": int(word != "OK")},
        )
        for index, word in verdicts
    ]


@known_by("busbw|Out of bounds values")
def read_nccl_tests(text: str) -> list[Device]:
    verdicts = re.findall(r"# Out of bounds values *: \d+ (OK|FAILED)", text)
    return (
        [Device(locations.NODE, "node", "nccl-tests", {}, {"test.wrong_results": int("FAILED" in verdicts)})]
        if verdicts
        else []
    )


@dataclass
class Burned:
    """What gpu-burn printed of one GPU."""

    model: str = ""
    speed: float | None = None  # Gflop/s
    errors: int = 0
    died: bool = False


def gpu_burn_figures(text: str) -> dict[int, Burned]:
    gpus = {int(i): Burned(model) for i, model in re.findall(r"^GPU ([0-9]{1,4}): (.+?) \(UUID", text, re.M)}
    speeds: dict[int, list[int]] = {}
    for done, errors in compiled(r"proc'd: ([^\r\n]*?)errors: ([^\r\n]*?)temps:").findall(text):
        for index, speed in enumerate(re.findall(r"\(([0-9]{1,12}) Gflop/s\)", done)):
            speeds.setdefault(index, []).extend([int(speed)] if int(speed) else [])  # 0: it has not begun
        for index, count in enumerate(errors.split(" - ")):
            gpu = gpus.setdefault(index, Burned())
            gpu.errors, gpu.died = max(gpu.errors, int(number(count) or 0)), gpu.died or "DIED" in count
    for index, seen in speeds.items():
        gpus.setdefault(index, Burned()).speed = median(seen[len(seen) // 2 :]) if seen else None  # once it is hot
    return gpus


@dataclass
class Collective:
    """What one run of nccl-tests printed."""

    bandwidth: float | None = None  # the bus's, in GB/s, at the largest size: the average is mostly of tiny ones
    ranks: dict[int, str] = field(default_factory=dict)  # each one's model
    wrong: bool = False
    complete: bool = False
    failure: str | None = None


def nccl_tests_figures(text: str) -> Collective:
    verdicts = read_nccl_tests(text)
    run = Collective(wrong=any(device.values["test.wrong_results"] for device in verdicts), complete=bool(verdicts))
    columns: list[str] = []
    largest = -1.0
    for line in filter(None, text.splitlines()):
        words = re.sub(r"^(\[\d+,\d+\]<std\w+>:|\s*\d+: )", "", line).split()  # mpirun's and srun's labels
        if "Rank" in line and (rank := _RANK.search(line)):
            run.ranks[int(rank[1])] = rank[2].strip()
        elif failure := re.search(r"Test (?:NCCL|CUDA) failure.*", line):
            run.failure = run.failure or failure[0][:200]
        elif words[:2] == ["#", "size"]:
            columns = words[1:]
        elif columns and len(words) >= len(columns) and words[0].isdecimal():
            row = [(name, number(word)) for name, word in zip(columns, words, strict=False)]
            run.wrong |= any(value for name, value in row if name == "#wrong")
            speeds = [value for name, value in row if name == "busbw" and value is not None]
            if speeds and (size := row[0][1] or 0) >= largest:
                largest, run.bandwidth = size, max(speeds)
    return run
