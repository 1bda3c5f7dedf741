"""Fuzzes each target in turn. It goes on past a finding, and then exits 1."""

import argparse
import gc
import hashlib
import logging
import os
import random
import re
import resource
import sys
import tempfile
import time
import traceback
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

from tests.fuzz.target import CPU_SECONDS, Target
from tests.fuzz.targets import by_name

LONGEST = 40_000
ADDRESS_SPACE = 4 << 30


def parse():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help="all, if none is named")
    parser.add_argument("--seconds", type=float, default=1800, help="for all of them together")
    parser.add_argument("--runs", type=int, default=-1, help="at most, for each")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 2**31))
    parser.add_argument("--way", choices=WAYS, default="guided", help="only the first needs atheris")
    parser.add_argument("--samples", type=Path, action="append", default=[], help="a folder of further seeds")
    parser.add_argument("--keep", type=Path, help="the folder for corpora and findings; a later run goes on from it")
    parser.add_argument("--replay", type=Path, help="run the targets on this one file")
    return parser.parse_args()


def noting(target, folder, scratch, **limits):
    """Keeps the shortest input for each kind of failure at each place, with its traceback."""

    def check(data):
        try:
            target.check(data, scratch, **limits)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "harbor_slurm" in frame.filename][-1:] or frames[-1:]
            path = folder / f"findings/{type(error).__name__}-{Path(last[0].filename).stem}-{last[0].lineno}.input"
            if not path.exists() or len(data) < path.stat().st_size:
                path.write_bytes(data)
                path.with_suffix(".txt").write_text(traceback.format_exc(), errors="backslashreplace")

    return check


def with_atheris(target, folder, scratch, seconds, options):
    import atheris

    def mutate(data, most, seed):
        rng = random.Random(seed)
        return atheris.Mutate(data, most) if rng.random() < target.raw_share else target.spoil(data, rng)[:most]

    for seed in target.seeds(scratch):
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    samples = options.samples if target.raw_share else []
    flags = [f"-max_total_time={max(round(seconds), 1)}", f"-atheris_runs={options.runs}", f"-seed={options.seed}"]
    flags += [f"-max_len={LONGEST}", "-len_control=0", "-timeout=120", f"-artifact_prefix={folder}/findings/"]
    atheris.Setup(
        ["fuzz", *flags, *map(str, [folder / "corpus", *samples])],
        noting(target, folder, scratch),
        custom_mutator=mutate,
    )
    atheris.Fuzz()


def unguided(inputs, cpu_seconds, target, folder, scratch, seconds, options):
    check, until, runs = noting(target, folder, scratch, seconds=cpu_seconds), time.time() + seconds, 0
    for data in inputs(target, scratch, random.Random(options.seed)):
        if runs == options.runs or time.time() > until:
            break
        check(data)
        runs += 1
    print(f"Done {runs}", file=sys.stderr)


WAYS = {
    "guided": with_atheris,
    "blind": partial(unguided, Target.spoiled, CPU_SECONDS),  # several times as many executions
    "stretched": partial(unguided, Target.stretched, 2),
}


def in_a_child(target, folder, seconds, options):
    """libFuzzer ends its process. Returns the executions and the findings."""
    for name in ("corpus", "findings"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    with open(folder / "log", "w+", errors="replace") as log, tempfile.TemporaryDirectory() as scratch:
        if not (child := os.fork()):
            os.dup2(log.fileno(), 2)
            resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
            try:
                WAYS[options.way](target, folder, Path(scratch), seconds, options)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        log.seek(0)
        done = re.search(r"^Done (\d+)", log.read(), re.M)
    return int(done[1]) if done else 0, sorted(folder.glob("findings/*.input")) + [folder / "log"] * (not done)


def main(options):
    targets = by_name(options.targets)
    if unknown := set(options.targets) - targets.keys():
        sys.exit(f"no target is called {min(unknown)}; there are {', '.join(targets)}")
    chosen = [targets[name] for name in options.targets or targets]
    if options.replay:
        with tempfile.TemporaryDirectory() as scratch:
            for target in chosen:
                target.check(options.replay.read_bytes(), Path(scratch))
        return
    keep, failed = options.keep or Path(tempfile.mkdtemp(prefix="harbor-fuzz-")), False
    print(f"seed {options.seed}, in {keep}", flush=True)
    for target in chosen:
        seconds = options.seconds * target.weight / sum(other.weight for other in chosen)
        runs, findings = in_a_child(target, keep.resolve() / target.name, seconds, options)
        print(f"{target.name:<16}{runs:>10,} executions", *findings, sep="\n  ", flush=True)
        failed |= bool(findings)
    sys.exit(failed)


if __name__ == "__main__":
    logging.disable()
    gc.set_threshold(50_000)  # as the command does
    asked = parse()
    guided = asked.way == "guided" and not asked.replay
    with import_module("atheris").instrument_imports(include=["harbor_slurm"]) if guided else nullcontext():
        main(asked)
