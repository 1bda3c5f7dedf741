"""Measures `harbor offenders` on simulated years of accounting, asking once a week as an admin might."""

import argparse
import sys
import tempfile
import time
from bisect import bisect
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from multiprocessing import get_context

import msgspec

from benchmarks.accounting import DAY, KINDS, Cluster, name
from harbor_slurm.features.offenders.api import Survey
from harbor_slurm.features.offenders.service import DEFAULT_PERIOD, survey_of
from harbor_slurm.features.offenders.statistics import survey
from harbor_slurm.model.attempt import AttemptSummary
from harbor_slurm.store.backend import store_in

SIZES = (32, 64, 128, 256)
GRACE = 7 * DAY  # a node is rightly named until the first question after its fault has ended
REACH = 0.85


def play(seed: int, planted: bool, days: int = 365) -> Counter:
    nodes = SIZES[seed % len(SIZES)]
    cluster = Cluster(seed, nodes, days, (4 + nodes // 10) * planted)
    summaries = msgspec.convert(cluster.attempts, list[AttemptSummary], from_attributes=True)
    ends = [summary.end for summary in summaries]
    tally, healthy = Counter(jobs=len(summaries), nodes=nodes), set()
    detected: dict[str, set[int]] = {"alone": set(), "group": set()}

    def ask(now: float) -> Survey:
        return survey(summaries[bisect(ends, now - DEFAULT_PERIOD) : bisect(ends, now)], now)

    for now in range(7 * DAY, cluster.ends + 1, 7 * DAY):
        tally["questions"] += 1
        faulty = {
            index: name(fault.node)
            for index, fault in enumerate(cluster.faults)
            if fault.since < now < fault.until + GRACE
        }
        repaired = {name(fault.node) for fault in cluster.faults if fault.since < now} - set(faulty.values())
        answer = ask(now)
        for how, entries in (("alone", answer.offenders), ("group", answer.groups)):
            for named in ({*offender.nodes} for offender in entries):
                bad = named & {*faulty.values()}
                tally.update({(how, "lines"): 1, (how, "right"): bool(bad), (how, "named"): len(named)})
                tally.update({(how, "bad"): len(bad), (how, "repaired"): len(named & repaired)})
                detected[how] |= {index for index, node in faulty.items() if node in bad}
                if how == "alone":
                    healthy |= named - bad - repaired
    for index, fault in enumerate(cluster.faults):
        alone, in_either = index in detected["alone"], index in detected["alone"] | detected["group"]
        for kind in (fault.kind, "all", *["killed 10 jobs or more"] * (fault.killed >= 10)):
            tally.update({("planted", kind): 1, ("found", kind): alone, ("with groups", kind): in_either})
    return tally + Counter(
        healthy=len(healthy), ever_bad=len({cluster.faults[index].node for index in detected["alone"]})
    )


def accuracy(first_seed: int, fleets: int) -> bool:
    seeds = range(first_seed, first_seed + fleets)
    faulty, sound = (sum((play(seed, planted) for seed in seeds), Counter()) for planted in (True, False))
    print(f"{fleets} simulated years from seed {first_seed}: {faulty['nodes']:,} nodes, {faulty['jobs']:,} jobs")
    for kind in (*KINDS, "all", "killed 10 jobs or more"):
        print(f"  {kind:24}{faulty['planted', kind]:4} planted {faulty['found', kind]:4} found", end="")
        print(f"{faulty['with groups', kind]:4} with --groups")
    named, bad = faulty["alone", "named"], faulty["alone", "bad"]
    print(f"Names in {faulty['questions']} answers: {named}, of which {bad} were bad ({bad / max(named, 1):.1%})")
    print(f"  {faulty['alone', 'repaired']} had been bad over a week before")
    print(f"  different nodes: {faulty['ever_bad']} bad, {faulty['healthy']} that had never been")
    all_named, all_bad = named + faulty["group", "named"], bad + faulty["group", "bad"]
    print(f"With --groups: {all_named} names, of which {all_bad} were bad ({all_bad / max(all_named, 1):.1%})")
    print(f"  groups that held a bad node: {faulty['group', 'right']} of {faulty['group', 'lines']}")
    print(f"With none planted: {sound['healthy']} of {sound['nodes']:,} nodes named in {sound['questions']} answers")
    return bad / max(named, 1) >= REACH


def _timed(folder: str, since: int, until: int) -> str:
    store, began, cpu = store_in(folder), time.monotonic(), time.process_time()
    survey_of(store, since, until)
    took = f"{time.monotonic() - began:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
    with open("/proc/self/status") as status:
        return f"{took}, peak {next(int(line.split()[1]) for line in status if 'VmHWM' in line) // 1024} MiB"


def speed(attempts: int) -> None:
    """One simulated month, repeated until the store holds that many attempts."""
    month = Cluster(0, 1024, 30, 20, begins=DAY)
    repeated = (
        msgspec.structs.replace(
            attempt,
            raw_id=attempt.raw_id + n * 10**6,
            start=attempt.start + n * 30 * DAY,
            end=attempt.end + n * 30 * DAY,
        )
        for n in count()
        for attempt in month.attempts
    )
    with tempfile.TemporaryDirectory() as folder:
        store = store_in(folder)
        store.attempts.put_history(islice(repeated, attempts))
        until = max(attempt.end for attempt in store.attempts.outcomes(0, time.time() + 100 * 365 * DAY))
        for since in (until - DEFAULT_PERIOD, 0):
            within = store.attempts.count_ended(since)
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                print(f"{within:,} of {attempts:,} attempts: {fresh.submit(_timed, folder, since, until).result()}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.offenders", description=__doc__)
    parser.add_argument("--seed", type=int, default=1000, help="the first fleet's; those below 1000 were for tuning")
    parser.add_argument("--fleets", type=int, default=16)
    parser.add_argument("--speed", type=int, metavar="ATTEMPTS", help="instead, time a store of this many attempts")
    options = parser.parse_args()
    if options.speed:
        speed(options.speed)
    else:
        sys.exit(int(not accuracy(options.seed, options.fleets)))


if __name__ == "__main__":
    main()
