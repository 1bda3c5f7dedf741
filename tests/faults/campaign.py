"""Rounds of real jobs, each under a fault of every node, one of the head and one on the way between them."""

import json
import random
import time
from collections import Counter
from functools import partial

from tests.faults import faults, invariants
from tests.faults.invariants import Truth
from tests.support.waiting import until

SCRIPTS = {"well": "true", "xid": "exit 1", "exception": "/usr/bin/python3 -IS -c 'raise ValueError(1)'"}
GSP_TIMEOUT = "pid=7, name=python, Timeout after 6s of waiting for RPC response from GPU GSP!"
SETTLES_WITHIN = 120


class Campaign:
    """The seed fixes the jobs, the faults, their order and the pauses between them, but not the machine's timing."""

    def __init__(self, stage, seed, grace=0):
        self._stage, self._site, self._seed, self._grace = stage, stage.site, seed, grace
        dealer = random.Random(seed)
        self._decks = [_dealt(kind, dealer) for kind in (faults.OF_A_NODE, faults.OF_THE_HEAD, faults.OF_THE_WAY)]
        self._truths, self._inquired, self._standing = [], set(), []
        self.struck = Counter()

    def run(self, rounds):
        number = 0
        try:
            for number in range(1, rounds + 1):
                began = time.monotonic()
                self._settle(self._play(number))
                print(f"  held, after {time.monotonic() - began:.0f} s", flush=True)
            self._settle(self._truths)  # later faults must not have spoiled earlier verdicts
        except Exception as error:
            raise AssertionError(f"{error}\nTo replay: make faults SEED={self._seed} ROUNDS={number}") from error
        finally:
            self._mend()
        slowest = max(seconds for *_, seconds in self._stage.hook_runs())
        print(f"{len(self._truths)} jobs, {self.struck.total()} faults of {len(self.struck)} kinds, ", end="")
        print(f"{len(self._inquired)} bundles asked after; the slowest hook took {slowest:.2f} s")

    def _play(self, number):
        rng, site = random.Random(f"{self._seed}/{number}"), self._site
        groups = [site.nodes] if rng.random() < 0.25 else [[node] for node in site.nodes]
        truths = [_job_on(nodes, rng) for nodes in groups]
        steps = {moment: [] for moment in faults.MOMENTS}
        of_a_node, of_the_head, of_the_way = self._decks
        dealt = [*((node, next(of_a_node)) for node in site.nodes), ("head", next(of_the_head))]
        print(f"seed {self._seed}, round {number}: {', '.join(truth.ending for truth in truths)}")
        for host, fault in (*dealt, ("uploads", next(of_the_way))):
            moment = rng.choice(fault.moments)
            print(f"  {host}: {fault.name} ({moment})", flush=True)
            steps[moment].append(partial(self._inject, fault, host, random.Random(rng.random())))
            for truth in (truth for truth in truths if host in truth.nodes):
                truth.may_lose |= fault.may_lose
                truth.interrupted |= fault.play is faults.power_cut
        steps["running"] += [partial(self._xid, truth) for truth in truths for _ in range(truth.xids)]

        def take(moment, longest_pause):
            rng.shuffle(steps[moment])
            for step in steps[moment]:
                time.sleep(rng.uniform(0, longest_pause))
                step()

        gate = site.dir / f"work/faults-{self._seed}-{number}"
        take("before", 0)
        for truth in truths:
            script = f"touch {gate}.$SLURM_JOB_ID\nuntil [ -e {gate} ]; do sleep 0.1; done\n{SCRIPTS[truth.ending]}"
            options = ["-w", ",".join(truth.nodes), "--gres=gpu:8", "--no-requeue", "-J", f"faults-{number}"]
            truth.id = site.submit(*options, script=script).id
        self._truths += truths
        take("starting", 0.5)
        until(lambda: all(gate.with_suffix(f".{truth.id}").exists() for truth in truths), 60)
        time.sleep(1)  # Slurm counts whole seconds, and the Prolog of a job's other nodes may come later
        take("running", 0.7)
        gate.touch()
        take("ending", 0.2)
        self._wait_for([truth for truth in truths if not truth.interrupted])
        take("after", 0.7)
        time.sleep(rng.uniform(0, 2))
        rng.shuffle(self._standing)
        self._mend()
        if interrupted := [truth for truth in truths if truth.interrupted]:
            site.run("scancel", *(truth.id for truth in interrupted), check=False)
            self._wait_for(interrupted)
        return truths

    def _inject(self, fault, host, rng):
        standing = fault.play(self._stage, host, rng)
        next(standing)
        self._standing.append(standing)
        self.struck[host == "head", fault.name] += 1

    def _mend(self):
        while self._standing:
            next(self._standing.pop(), None)

    def _xid(self, truth):
        machine = self._site.machines[truth.culprit]
        machine.xid(truth.gpu, 119, GSP_TIMEOUT)
        boot = (machine.host_root / "proc/sys/kernel/random/boot_id").read_text().strip()
        records = (machine.host_root / "dev/kmsg").read_text().splitlines()
        last = next(record for record in reversed(records) if GSP_TIMEOUT in record)
        truth.logged.append((boot, int(last.split(",")[1])))

    def _wait_for(self, truths):
        ids = {truth.id for truth in truths}
        until(lambda: not ids & set(self._site.run("squeue", "-ho", "%i").stdout.split()), SETTLES_WITHIN, 0.3)

    def _settle(self, truths):
        stage, site = self._stage, self._site
        invariants.hooks_were_harmless(stage, self._grace)
        invariants.no_node_is_drained(site)
        site.resume()  # Slurm may have set down a node that had no power
        until(stage.is_quiet, SETTLES_WITHIN)
        until(partial(self._reports_are_whole, truths), SETTLES_WITHIN, 1)
        invariants.incidents_are_true(site, self._truths)
        worth_keeping = {
            path for path, one in stage.acknowledged().items() if one.hook_events or one.events or one.outputs
        }
        bundles = {path for path in worth_keeping if path.suffix == ".bundle"}
        invariants.acknowledged_is_kept(stage, bundles if truths is self._truths else bundles - self._inquired)
        self._inquired = bundles

    def _reports_are_whole(self, truths):
        acknowledged = list(self._stage.acknowledged().values())
        pairs = list(zip(invariants.reports_of(self._site, truths), truths, strict=True))
        for report, truth in pairs:
            if wrong := invariants.wrong_in(report, truth):  # no waiting fixes this
                raise RuntimeError(f"{wrong} in the report on {truth}: {json.dumps(report)}")
        for report, truth in pairs:
            missing = invariants.missing_from(report, truth, acknowledged)
            assert not missing, f"{missing} is missing from the report on {truth}: {json.dumps(report)}"
        return True


def _dealt(deck, rng):
    """So that each fault comes once before any comes twice."""
    while True:
        yield from rng.sample(deck, len(deck))


def _job_on(nodes, rng):
    truth = Truth(nodes, rng.choice(["well", "exception", "xid", "xid"]))
    if truth.ending == "xid":
        truth.culprit, truth.gpu, truth.xids = rng.choice(nodes), rng.randrange(8), rng.randint(1, 3)
    return truth
