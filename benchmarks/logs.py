"""`harbor explain` on large synthetic logs, beside `grep -F -f` with 100 literals on the same file.

A site's files bring the library to 3,000 patterns: the shipped ones' fixed texts, with words swapped at random.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

import zstandard

from harbor_slurm.parsers.log_patterns import literals
from harbor_slurm.parsers.log_patterns.patterns import LOGS, shipped

HARBOR = Path(sys.executable).with_name("harbor")
ROUNDS = 5
PATTERNS = 3000
CAUSE = b"[rank77]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"


def _clock(step: int, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(form, time.gmtime(1.77e9 + step / 50))


def megatron(rng: random.Random, step: int) -> str:
    return (
        f" [{_clock(step)}] iteration {step:8}/ 9000000 | consumed samples: {step * 512:12} | "
        f"elapsed time per iteration (ms): {rng.gauss(4120, 9):.1f} | throughput per GPU (TFLOP/s/GPU): 412.3 | "
        f"learning rate: 3.000000E-04 | global batch size:   512 | lm loss: {rng.random() * 3:.6E} | loss scale: 1.0 | "
        f"grad norm: {rng.random():.3f} | num zeros: 0.0 | number of skipped iterations:   0 | "
        "number of nan iterations:   0 |\n"
    )


def loader(rng: random.Random, step: int) -> str:
    return (
        f"{_clock(step)},{step % 1000:03} INFO [data.loader] worker {rng.randrange(64)} read "
        f"/data/web/shard-{rng.randrange(99999):05}.tar: {rng.randrange(9999)} documents in {rng.random():.3f} s, "
        "0 failed, errors=0\n"
    )


def echo(rng: random.Random, step: int) -> str:
    rank, clock = rng.randrange(1024), _clock(step, "%m%d %H:%M:%S")
    return f"{rank // 8}: [rank{rank}]:[E{clock}.{step} ProcessGroupNCCL.cpp:616] [Rank {rank}] " + rng.choice(
        (
            f"Watchdog caught collective operation timeout: WorkNCCL(SeqNum={step}, Timeout(ms)=600000) ran out.\n",
            f"Exception (either an error or timeout) detected by watchdog at work: {step}\n",
            "Some NCCL operations have failed or timed out. Subsequent GPU operations might run on corrupted data.\n",
            f"recvValue failed on SocketImpl(fd={rank}): Connection reset by peer\n",
        )
    )


def write(path: Path, megabytes: int, echoes: float) -> None:
    """Half progress, and then half a data loader's lines."""
    rng, step = random.Random(1), 0
    with open(path, "wb") as file:
        while file.tell() < megabytes * 10**6:
            usual = megatron if file.tell() < megabytes * 10**6 / 2 else loader
            file.write("".join((echo if rng.random() < echoes else usual)(rng, step + i) for i in range(5000)).encode())
            step += 5000
        file.write(CAUSE)


def fixed_texts() -> list[str]:
    texts = {text for pattern in shipped("job") for source in pattern.sources for text in literals.required(source)}
    return sorted(text for text in texts if len(text) > 15 and text.count(" ") > 1)


def grow_the_library(folder: Path) -> None:
    rng, texts = random.Random(2), fixed_texts()
    words = re.findall("[A-Za-z]{3,}", " ".join(texts))
    (folder / "signatures.d").mkdir(parents=True)
    with open(folder / "signatures.d/many.yaml", "w") as file:
        for number in range(PATTERNS - sum(len(shipped(log)) for log in LOGS)):
            own = rng.choice(texts).split()
            for at in rng.sample(range(len(own)), 2):
                own[at] = rng.choice(words)
            match = re.escape(" ".join(own)).replace("\\ ", " ") + rng.choice(("", r" \d+", r".{0,80}failed"))
            file.write(f"- {json.dumps({'log': 'job', 'event': f'job.site_{number}', 'match': match})}\n")


def run(*command: object, site: Path | None = None) -> tuple[float, float, bytes]:
    """Seconds, peak MiB and output. Each site has a cache of its own."""
    environment = {"LC_ALL": "C"} | (
        {"HARBOR_CONFIG": f"{site}/harbor.yaml", "XDG_CACHE_HOME": str(site)} if site else {}
    )
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    )
    output = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def start_up(folder: Path, usual: Path, large: Path) -> bool:
    (log := folder / "short.log").write_bytes(CAUSE)
    first = [run(HARBOR, "explain", "--json", log, site=site)[0] for site in (usual, large)]
    repeats = [[run(HARBOR, "explain", "--json", log, site=site)[0] for site in (usual, large)] for _ in range(9)]
    small, big = map(statistics.median, zip(*repeats, strict=True))
    print(f"start-up with {PATTERNS:,} patterns: {big / small:.2f} of the shipped library's ({big:.2f} s)   must 1.15")
    print(f"the first run after a change of the library: {first[0]:.1f} s, and {first[1]:.1f} s")
    return big / small <= 1.15


def large_logs(folder: Path, site: Path) -> bool:
    log, needles, met = folder / "job.log", folder / "literals", True
    needles.write_text("\n".join(random.Random(3).sample(fixed_texts(), 100)) + "\n")
    for megabytes, echoes, must in ((500, 0, 0.7), (500, 0.3, 2)):
        write(log, megabytes, echoes)
        repeats = [
            (run(HARBOR, "explain", "--json", log, site=site), run("/bin/grep", "-c", "-F", "-f", needles, log))
            for _ in range(ROUNDS)
        ]
        assert json.loads(repeats[0][0][2])["cause"]["signature"] == "gpu-out-of-memory"
        ours, greps = (statistics.median(pair[i][0] for pair in repeats) for i in (0, 1))
        memory = max(pair[0][1] for pair in repeats)
        met &= ours / greps <= must and memory <= 200
        print(
            f"{megabytes} MB, {echoes:.0%} echoes: {ours / greps:.2f} of grep ({ours:.2f} s, {greps:.2f} s), "
            f"{memory:.0f} MiB   must {must}"
        )
    return met


def refusals(folder: Path, site: Path) -> bool:
    (many := folder / "many").mkdir()
    with zipfile.ZipFile(folder / "many.zip", "w") as zipped:
        for number in range(20_001):
            (many / f"{number}.log").write_bytes(CAUSE)
            zipped.writestr(f"{number}.log", CAUSE)
    with tarfile.open(folder / "many.tar.gz", "w:gz", compresslevel=1) as tar:
        tar.add(many, "many")
    with zstandard.open(folder / "dense.zst", "wb") as dense:
        for _ in range(1000):
            dense.write(CAUSE * 10_000)
    slowest = 0.0
    for name in ("many", "many.zip", "many.tar.gz", "dense.zst"):
        seconds, _, output = run(HARBOR, "explain", folder / name, site=site)
        assert b"refused" in output, output
        slowest = max(slowest, seconds)
    print(f"the slowest refusal of input past a limit: {slowest:.2f} s   must 2")
    return slowest < 2


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual, large = folder / "usual", folder / "large"
        usual.mkdir()
        grow_the_library(large)
        met = [start_up(folder, usual, large), refusals(folder, large), large_logs(folder, large)]
    sys.exit(int(not all(met)))


if __name__ == "__main__":
    main()
