"""What training frameworks print."""

import time
from dataclasses import dataclass


@dataclass
class Line:
    now: float
    step: int
    total: int
    seconds: float  # a step, on average since the last line
    elapsed: float  # since the first step began
    batch: int
    consumed: int
    work: float  # TFLOP a sample and GPU

    @property
    def loss(self) -> float:
        return 2 + 8 / (self.step + 3) ** 0.5

    @property
    def rate(self) -> float:
        return self.batch / self.seconds

    @property
    def stamp(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(self.now))

    def bar(self, seconds: float) -> str:
        def span(length: float) -> str:
            hours, rest = divmod(int(length), 3600)
            return f"{hours}:" * bool(hours) + f"{rest // 60:02}:{rest % 60:02}"

        fraction, rate = self.step / self.total, f"{seconds:5.2f}s/it" if seconds > 1 else f"{1 / seconds:5.2f}it/s"
        times = f"{span(self.elapsed)}<{span((self.total - self.step) * seconds)}"
        return f"{fraction:4.0%}|{'█' * int(10 * fraction):<10}| {self.step}/{self.total} [{times}, {rate}"


FORMATS = {
    "megatron": lambda x: (
        f" [{x.stamp}] iteration {x.step:8}/{x.total:8} | consumed samples: {x.consumed:12} | "
        f"elapsed time per iteration (ms): {1000 * x.seconds:.1f} | "
        f"throughput per GPU (TFLOP/s/GPU): {x.work * x.rate:.1f} | learning rate: 3.000000E-04 | "
        f"global batch size: {x.batch:5} | lm loss: {x.loss:.6E} |\n"
    ),
    "nemo": lambda x: (
        f"Training epoch 0, iteration {x.step}/{x.total} | lr: 0.0003 | global_batch_size: {x.batch} | "
        f"global_step: {x.step} | reduced_train_loss: {x.loss:.4g} | train_step_timing in s: {x.seconds:.4g} | "
        f"consumed_samples: {x.consumed}\n"
    ),
    "torchtitan": lambda x: (
        f"[titan] {x.stamp},{int(x.now % 1 * 1000):03} - root - INFO - step: {x.step:2}  loss: {x.loss:8.5f}  "
        f"grad_norm:  0.5210  memory: 58.10GiB(73.45%)  tps: {round(x.rate * 64):,}  "
        f"tflops: {x.work * x.rate:.2f}  mfu: {x.work * x.rate / 9.89:.2f}%\n"
    ),
    "deepspeed": lambda x: (
        f"[{x.stamp},000] [INFO] [timer.py:264:stop] epoch=0/micro_step={x.step}/global_step={x.step}, "
        f"RunningAvgSamplesPerSec={x.consumed / x.elapsed:.3f}, CurrSamplesPerSec={x.rate:.3f}, "
        "MemAllocated=21.4GB, MaxMemAllocated=60.3GB\n"
    ),
    "trainer": lambda x: (
        f"\r{x.bar(x.seconds)}]{{'loss': {x.loss:.4f}, 'learning_rate': 2e-05, 'epoch': {x.step / x.total:.2f}}}\n"
    ),
    # Lightning's bar gives the mean since the epoch began.
    "lightning": lambda x: f"\rEpoch 0: {x.bar(x.elapsed / x.step)}, v_num=3, train_loss={x.loss:.3f}]",
    "maxtext": lambda x: (
        f"completed step: {x.step}, seconds: {x.seconds:.3f}, TFLOP/s/device: {x.work * x.rate:.3f}, "
        f"Tokens/s/device: {x.rate * 64:.3f}, total_weights: {x.batch * 2048}, loss: {x.loss:.3f}\n"
    ),
    "plain": lambda x: f"step {x.step} loss {x.loss:.3f} {x.rate:.1f} samples/sec\n",
}
SHOW_THEIR_BATCH = ("megatron", "nemo", "maxtext")


def opening(log_format: str, batch: int) -> str:
    if log_format == "trainer":
        total = "Total train batch size (w. parallel, distributed & accumulation)"
        return f"***** Running training *****\n  {total} = {batch:,}\n"
    return f"global_batch_size: {batch}\n"


def nccl_opening(node: str, over_tcp: bool) -> str:
    network = "NET/Socket : Using [0]eth0:10.0.0.11<0>" if over_tcp else "NET/IB : Using [0]mlx5_0:1/IB [RO]"
    lines = ["NET/IB : No device found."] * over_tcp + [network, f"Using network {'Socket' if over_tcp else 'IB'}"]
    return "".join(f"{node}:4101:4101 [0] NCCL INFO {line}\n" for line in lines)


def pause(log_format: str, what: str, step: int) -> str:
    own_line = "\n" * (log_format == "lightning")
    if what == "checkpoint":
        return f"{own_line}saving checkpoint at iteration {step:7} to checkpoints\n"
    return f"{own_line}Evaluating on the validation set at iteration {step}\n"
