"""The built-in load: matrix products, copies to the device and all-reduce, each checked for wrong results.

It runs in the site's own Python, so it needs only PyTorch and Python 3.8. With no GPU it runs on the CPU, with Gloo.

    builtin.py SECONDS                  everything, on this node
    builtin.py 0 HOST:PORT SIDE GPUS    all-reduce alone, as side 0 or 1 of a pair of nodes
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import tempfile
import time
import warnings
from datetime import timedelta
from typing import Any

PREFIX = "harbor-load "
CPU_RANKS = 2
MIB = 1 << 20


def report(**fields: object) -> None:
    os.write(1, f"\n{PREFIX}{json.dumps(fields)}\n".encode())  # in one piece, since the ranks share the pipe


class Rank:
    """One process of the test, with the GPU or CPU that it loads."""

    def __init__(self, torch: Any, index: int, on_gpu: bool) -> None:
        self.torch, self.index, self.on_gpu = torch, index, on_gpu
        self.device = torch.device("cuda", index) if on_gpu else torch.device("cpu")
        torch.set_num_threads(1)
        if on_gpu:
            torch.cuda.set_device(index)
        self.model = torch.cuda.get_device_name(index) if on_gpu else "CPU"

    def now(self) -> float:
        """Returns the time once the device has finished all that it was given."""
        if self.on_gpu:
            self.torch.cuda.synchronize()
        return time.perf_counter()

    def publish(self, test: str, value: float, wrong: int) -> None:
        report(test=test, rank=self.index, model=self.model, value=value, wrong=wrong)

    def gemm(self, seconds: float) -> None:
        """Multiplies matrices for that long, and reports the median speed of the second half, when it is hot."""
        torch, size, batch = self.torch, *((8192, 50) if self.on_gpu else (256, 5))
        # Sums of these stay small whole numbers, which even half precision holds exactly, in any order.
        a, b = (torch.randint(-1, 2, (size, size)).float() for _ in range(2))
        probe = torch.randint(1, 3, (size, 1)).double()
        truth = a.double() @ (b.double() @ probe)
        a, b = (matrix.to(self.device, torch.float16 if self.on_gpu else torch.float32) for matrix in (a, b))
        first = a @ b
        wrong, speeds = int((first.cpu().double() @ probe != truth).sum()), []
        until = self.now() + seconds
        while True:
            began, differing = self.now(), 0
            for _ in range(batch):
                differing = differing + (a @ b != first).any()
            speeds.append(2 * size**3 * batch / (self.now() - began) / 1e12)
            wrong += int(differing)
            if self.now() >= until:
                break
        hot = sorted(speeds[len(speeds) // 2 :])
        self.publish("gemm", hot[len(hot) // 2], wrong)

    def host_to_device(self) -> None:
        size = (256 if self.on_gpu else 4) * MIB
        source = self.torch.randint(1, 256, (size,), dtype=self.torch.uint8)
        source = source.pin_memory() if self.on_gpu else source
        target, times = self.torch.zeros_like(source, device=self.device), []
        for _ in range(10):
            began = self.now()
            target.copy_(source, non_blocking=True)
            times.append(self.now() - began)
        self.publish("host-to-device", size / min(times) / 1e9, int((target.cpu() != source).count_nonzero()))

    def all_reduce(self, rank: int, ranks: int) -> None:
        size, times, wrong = (512 if self.on_gpu else 4) * MIB, [], 0
        pattern = (self.torch.arange(size // 4, device=self.device) % 251).float()
        for _ in range(10):
            data = pattern + rank
            self.torch.distributed.all_reduce(self.torch.zeros(1, device=self.device))  # all begin together
            began = self.now()
            self.torch.distributed.all_reduce(data)
            times.append(self.now() - began)
            wrong += int((data != pattern * ranks + ranks * (ranks - 1) // 2).sum())
        self.publish("all-reduce", size / sorted(times)[len(times) // 2] / 1e9 * 2 * (ranks - 1) / ranks, wrong)


def work(me: Rank, seconds: float, rendezvous: str, rank: int, ranks: int) -> None:
    """Runs every test in one rank, or with 0 seconds only the all-reduce."""
    group = me.torch.distributed
    if seconds:
        me.gemm(seconds)
    if ranks > 1:
        backend = "nccl" if me.on_gpu else "gloo"
        group.init_process_group(backend, rendezvous, timedelta(seconds=120), world_size=ranks, rank=rank)
    for turn in range(ranks if seconds else 0):  # one at a time, because GPUs share links to the host
        if turn == rank:
            me.host_to_device()
        if ranks > 1:
            group.all_reduce(me.torch.zeros(1, device=me.device))
            me.now()
    if ranks > 1:
        me.all_reduce(rank, ranks)
        group.destroy_process_group()


def count_gpus(torch: Any) -> int:
    """Counts the GPUs in a child, because a process that has started CUDA cannot fork."""
    if not (child := os.fork()):
        try:
            os._exit(torch.cuda.device_count() if torch.cuda.is_available() else 0)
        finally:
            os._exit(0)
    return os.WEXITSTATUS(os.waitpid(child, 0)[1])


def main(seconds: float, pair: list[str]) -> None:
    warnings.simplefilter("ignore")
    try:
        torch = importlib.import_module("torch")
        importlib.import_module("torch.distributed")
    except (ImportError, OSError):
        sys.exit("this Python has no PyTorch")
    gpus = min(count_gpus(torch), int(pair[2])) if pair else count_gpus(torch)
    here = gpus or (1 if pair else CPU_RANKS)
    report(test="begin", gpus=gpus, ranks=here)
    with tempfile.TemporaryDirectory() as folder:
        rendezvous = f"tcp://{pair[0]}" if pair else f"file://{folder}/rendezvous"
        first, ranks = (int(pair[1]) * here, 2 * here) if pair else (0, here)
        children = {}
        for index in range(here):
            if not (child := os.fork()):
                try:
                    work(Rank(torch, index, bool(gpus)), seconds, rendezvous, first + index, ranks)
                    os._exit(0)
                except Exception as error:
                    report(test="error", rank=index, error=(str(error) or repr(error)).splitlines()[0][:300])
                finally:
                    os._exit(1)
            children[child] = index
        while children:
            child, status = os.wait()
            index = children.pop(child)
            if status:
                report(test="error", rank=index, error="its process died")
                for child in children:  # they would wait for it
                    os.kill(child, 9)
                return


if __name__ == "__main__":
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    main(float(sys.argv[1]), sys.argv[2:])
