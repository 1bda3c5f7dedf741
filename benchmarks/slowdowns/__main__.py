"""Measures how often Harbor traces a simulated job's slowdown to the injected component."""

import argparse
import gc
import itertools
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.slowdowns import scenario, score
from benchmarks.slowdowns.ask import Played, ask

FROZEN = Path(__file__).with_name("verdicts.txt")


def changed_verdicts(results: list[Played], freeze: bool) -> list[str]:
    """Returns the jobs whose verdict is not the one in verdicts.txt. An unlisted job cannot differ."""
    now = {f"{played.seed}/{played.diagnosis['job']['id']}": score.outline(played.diagnosis) for played in results}
    if freeze:
        FROZEN.write_text("".join(f"{job} {verdict}\n" for job, verdict in now.items()))
    frozen = dict(line.split(" ", 1) for line in FROZEN.read_text().splitlines())
    return [f"{job}: {frozen[job]} -> {verdict}" for job, verdict in now.items() if frozen.get(job, verdict) != verdict]


def scenarios(first_seed: int, jobs: int, only: str | None) -> Iterator[scenario.Scenario]:
    for seed in itertools.count(first_seed):
        if jobs <= 0:
            return
        if only in (None, scenario.kind_of(seed)):
            yield (drawn := scenario.draw(seed))
            jobs -= len(drawn.runs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.slowdowns", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000, help="at least this many, counting a job's earlier runs")
    parser.add_argument("--seed", type=int, default=0, help="the first scenario's; the others count up from it")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--only", choices=sorted(set(scenario.KINDS)), metavar="KIND", help="one of: %(choices)s")
    parser.add_argument("--show", action="store_true", help="print each miss's seed, truth and report")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep what the nodes sent here, and diagnose that again next time"
    )
    parser.add_argument("--freeze", action="store_true", help="record these verdicts as the ones to keep")
    options = parser.parse_args()
    if options.jobs < 1 or options.processes < 1:
        parser.error("--jobs and --processes must be at least 1")
    if options.keep and not options.keep.is_dir():
        parser.error(f"--keep: {options.keep} is not a folder")
    began, results = time.monotonic(), []
    # Samples are many small objects and few cycles, so frequent collections only cost time.
    with ProcessPoolExecutor(options.processes, initializer=gc.set_threshold, initargs=(200_000,)) as pool:
        for played in itertools.chain.from_iterable(
            pool.map(partial(ask, kept_in=options.keep), scenarios(options.seed, options.jobs, options.only))
        ):
            results.append(played)
            if options.show and score.outcome(played) != score.RIGHT:
                print(score.account(played), flush=True)
    print(f"{len(results)} jobs on simulated hardware, from seed {options.seed}, in {time.monotonic() - began:.0f} s\n")
    print(score.table(results), end="\n\n")
    changed = changed_verdicts(results, options.freeze)
    print(*changed, sep="\n", end="\n" * bool(changed))
    figures = [*score.figures(results), (f"{len(changed)} verdicts differ from the frozen ones", not changed)]
    for line, met in figures:
        print(line + "   MISSED" * (not met))
    sys.exit(int(not all(met for _, met in figures)))


if __name__ == "__main__":
    main()
