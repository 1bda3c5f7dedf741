"""What a stretch of a job does to a simulated machine's gauges and counters."""

import math
from collections import Counter
from random import Random

from benchmarks.slowdowns import physics
from benchmarks.slowdowns.physics import CORES, IDLE_WATTS, SPIN_WATTS, Node, Rail, Step, World
from harbor_slurm.simulator.hardware import Gpu
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.parts import Adapter, JobCpus

WAIT_TICKS = 1e6  # a second; the length of port_xmit_wait's tick is the vendor's choice
HEAT_SECONDS = 35
IDLE, TRAINING, CHECKPOINT, EVALUATION = "idle", "training", "checkpoint", "evaluation"


class Meter:
    def __init__(self, machine: Machine, rng: Random, ethernet: bool) -> None:
        self.machine, self.rng = machine, rng
        for gpu, adapter in zip(machine.gpus, machine.adapters, strict=True):  # a past life's totals
            gpu.replays, gpu.throttled_ns[physics.CAPPED] = rng.randrange(400), rng.randrange(10**13)
            adapter.layer = "Ethernet" if ethernet else "InfiniBand"
            adapter.counters["symbol_error"] = rng.choice([0, 0, 0, rng.randrange(300)])

    def cgroup(self, world: World) -> JobCpus:
        job = world.job
        if not job.pinned:
            return JobCpus()
        if len(job.gpus) == 8:
            return JobCpus(f"0-{job.cores // 2 - 1},56-{55 + job.cores // 2}")
        first = 56 * ((job.gpus[0] // 4) ^ (job.far_memory > 1))
        return JobCpus(f"{first}-{first + job.cores - 1}")

    def count(self, world: World, step: Step, spent: Counter[str], job_id: int) -> None:
        """Moves the counters on by the seconds spent in each phase."""
        name, job, seconds = self.machine.name, world.job, spent.total()
        node, steps = world.nodes[name], spent[TRAINING] / step.seconds
        for i, (rail, gpu, adapter) in enumerate(
            zip(node.rails, self.machine.gpus, self.machine.adapters, strict=True)
        ):
            floor = world.error_floor * seconds / 60
            gpu.replays += self._events(0.4 * floor)
            gpu.port_aer_correctable += self._events(0.03 * floor)
            gpu.correctable += self._events(0.02 * floor)
            adapter.counters["symbol_error"] += self._events(0.001 * floor)
            adapter.counters["rx_bits_phy"] += int(seconds * rail.rate * 1e9)
            adapter.counters["rx_corrected_bits_phy"] += self._events(2e4 * floor)
            if steps and (name, i) in step.clocks:
                self._gpu_traffic(world, rail, gpu, steps)
                for bit in (physics.CAPPED, physics.HOT, physics.VERY_HOT, physics.BRAKED):
                    if step.clocks[name, i][1] & bit:
                        held = seconds if bit == physics.BRAKED else steps * step.computing[name, i]
                        gpu.throttled_ns[bit] += int(held * 1e9)
                if not job.tcp_gbits:
                    self._fabric_traffic(world, rail, adapter, steps, steps * step.on_fabric)
        self._storage(world, steps, spent)
        self._host(world, node, step, steps, spent, job_id)

    def show(self, world: World, step: Step, phase: str, seconds: float) -> None:
        """Sets the gauges as they stand at the end of those seconds."""
        name, job, rng, bmc = self.machine.name, world.job, self.rng, self.machine.bmc
        node = world.nodes[name]
        bmc.inlet = round(node.inlet + rng.gauss(0, 0.4))
        rpm = 9000 if node.dead_fan is None else 14500  # the others make up for a dead one
        bmc.fans = [0 if fan == node.dead_fan else round(rng.gauss(rpm, 150)) for fan in range(6)]
        bmc.supplies = [supply != node.dead_supply for supply in range(4)]
        for i, (rail, gpu, adapter) in enumerate(
            zip(node.rails, self.machine.gpus, self.machine.adapters, strict=True)
        ):
            gpu.width, gpu.generation, gpu.power_limit = rail.width, rail.generation, rail.power_limit
            gpu.nvlinks = [link >= rail.nvlinks_down for link in range(physics.NVLINKS)]
            adapter.rate, adapter.link.width = rail.rate, rail.adapter_width
            held = (name, i) in step.clocks and bool(self.machine.jobs)
            gpu.processes = [4101 + i] * held
            clock, reasons, working, idle = physics.LOWEST_CLOCK, 0, 0.0, 1.0
            if held and phase in (TRAINING, EVALUATION):
                clock, reasons = step.clocks[name, i]
                # For the rest of the step it spins in a collective, which counts as utilization.
                working = step.computing[name, i] / step.seconds
                idle = (step.starved[name] + job.host_code) / step.seconds
                if phase == EVALUATION:
                    working, idle = 0.6 * working, 0.25 + 0.75 * idle
            watts = working * physics.watts_at(job, rail, clock) + idle * IDLE_WATTS
            watts += max(1 - working - idle, 0) * SPIN_WATTS
            gpu.utilization = round(min(max(rng.gauss(99 * (1 - idle), 1 + 8 * idle), 1), 100)) if working else 0
            gpu.power = round(min(watts * rng.gauss(1, 0.025), rail.power_limit))
            tensor = working * job.watts / 11 * job.compute * job.batch_scale / step.computing.get((name, i), 1)
            gpu.tensor_activity = round(tensor * physics.TOP_CLOCK / clock * rng.gauss(1, 0.03))
            gpu.sm_clock = min(15 * round(clock * (rng.gauss(1, 0.01) if reasons & 0x24 else 1) / 15), 1980)
            gpu.clock_reasons = reasons | (physics.BRAKED | physics.HALVED) * (rail.brake < 1)
            settled = min(node.inlet + rail.celsius_per_watt * watts, physics.MAX_CELSIUS)
            if reasons & physics.HOT:
                settled = physics.MAX_CELSIUS + 2 * bool(reasons & physics.VERY_HOT)
            lag = math.exp(-seconds / HEAT_SECONDS) * (not reasons & physics.HOT)
            gpu.temperature = round(settled + (gpu.temperature - settled) * lag + rng.gauss(0, 0.6))
            gpu.memory_temperature = gpu.temperature + 4 + i % 3

    def _events(self, mean: float) -> int:
        """A Poisson count."""
        if mean > 30:
            return max(round(self.rng.gauss(mean, mean**0.5)), 0)
        count, left = 0, mean - self.rng.expovariate(1)
        while left > 0:
            count, left = count + 1, left - self.rng.expovariate(1)
        return count

    def _gpu_traffic(self, world: World, rail: Rail, gpu: Gpu, steps: float) -> None:
        job = world.job
        replays = self._events(rail.replays * steps * (job.copy + job.fabric))
        gpu.replays += replays
        gpu.port_aer_correctable += replays // 20  # one status bit covers a burst
        for kind in ("crc", "replay"):
            gpu.nvlink_errors[kind, 11] += self._events(rail.nvlink_errors * steps * job.nvlink)

    def _fabric_traffic(self, world: World, rail: Rail, adapter: Adapter, steps: float, busy: float) -> None:
        near, far, wire = adapter.counters, adapter.far_counters, steps * world.job.fabric
        adapter.carry(wire * physics.PORT_GBITS / 8 * 0.9e9)
        # Any collective waits for credit now and then; a crowded switch makes its senders wait for the rest.
        crowded = 1 - world.leaf_fraction.get(adapter.switch, 1)
        waited = busy * crowded + wire * 0.004 * self.rng.lognormvariate(0, 0.7)
        lost = self._events(rail.lost_packets * wire)
        near["local_ack_timeout_err"] += lost // 4
        if world.ethernet:
            near["rx_prio3_pause_duration"] += int(waited * 0.4e6)  # rate control absorbs the rest
            near["rx_prio3_pause"] += int(waited * 4e3)
            for counter in ("np_ecn_marked_roce_packets", "np_cnp_sent", "rp_cnp_handled"):
                near[counter] += int(waited * (1e6 if "ecn" in counter else 1e5))
            near.update(rx_crc_errors_phy=lost, rx_pcs_symbol_err_phy=3 * lost, roce_adp_retrans=lost)
            return
        near["port_xmit_wait"] = min(near["port_xmit_wait"] + int(waited * WAIT_TICKS), 2**32 - 1)
        end, names = (near, ("symbol_error", "port_rcv_errors"))
        if rail.lost_at_switch:
            end, names = far, ("SymbolErrorCounter", "PortRcvErrors")
        for counter, rise in zip(names, (3 * lost, lost), strict=True):
            end[counter] += rise
        for counters, counter in ((near, "symbol_error"), (end, names[0]), (end, names[1])):
            counters[counter] = min(counters[counter], 2**16 - 1)

    def _storage(self, world: World, steps: float, spent: Counter[str]) -> None:
        job = world.job
        for mount in self.machine.mounts:
            server = mount.export.partition(":")[0]
            mount.latency = world.usual_latency * world.server_load.get(server, 1) * self.rng.lognormvariate(0, 0.12)
            mount.read(self._events(0.2 * spent.total()))
            if server == job.server:
                mount.latency *= 1 + 2 * spent[CHECKPOINT] / spent.total()  # reads queue behind a checkpoint
                reads, lookups = steps * job.reads * job.batch_scale, steps * job.lookups
                files = max(reads, lookups / 3)
                mount.read(files, int((1 << 17) * reads / files) if files else 0)
                mount.lookups += int(lookups + reads / 200)
                mount.writes += (writes := int(400 * spent[CHECKPOINT]))
                mount.write_ms += writes * self.rng.uniform(8, 25)

    def _host(self, world: World, node: Node, step: Step, steps: float, spent: Counter[str], job_id: int) -> None:
        job, machine, seconds = world.job, self.machine, spent.total()
        stalled = {resource: seconds * self.rng.uniform(0, 0.015) for resource in ("cpu", "io")}
        stalled["memory"] = seconds * (node.neighbour.reclaim if node.neighbour else 0) * self.rng.gauss(1, 0.06)
        stalled["io"] += 0.3 * stalled["memory"] + 0.4 * spent[CHECKPOINT]
        used = 0.0
        if job_id in machine.jobs:
            granted, decoding = physics.cores_granted(job, node), steps * step.decoding[machine.name]
            used = granted * (decoding * job.busy_cores + len(job.gpus) * seconds)
            used += steps * step.on_fabric * len(job.gpus) * 2 * bool(job.tcp_gbits)
            machine.jobs[job_id].used_seconds += min(used, seconds * (job.cores if job.pinned else CORES))
            stalled["cpu"] += decoding * (1 - granted**2)
            stalled["io"] += 0.1 * steps * step.reading + 0.5 * steps * step.starved[machine.name] * (
                step.reading / (step.reading + step.decoding[machine.name])
            )
        for other in machine.jobs.keys() - {job_id} if node.neighbour else ():
            machine.jobs[other].used_seconds += min(node.neighbour.threads * seconds, CORES * seconds - used)
            stalled["cpu"] += seconds * max(1 - CORES / node.neighbour.threads, 0)
        for resource, wait in stalled.items():
            machine.host[resource] += int(min(wait, seconds) * 1e6)
        machine.host["ce_count"] += self._events(0.01 * world.error_floor * seconds / 60)
