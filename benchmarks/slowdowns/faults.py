"""What can go wrong. Each function changes the world at one location, and says which answers name it."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from benchmarks.slowdowns.physics import Neighbour, World


@dataclass(frozen=True)
class Culprit:
    kind: str
    detail: str
    locations: tuple[tuple[str | None, str | None], ...] = ()  # node and device; none for the job's own doing
    signatures: tuple[str, ...] = ()  # where the location alone does not tell the fault
    may_drain: bool = True


Fault = Callable[[World, Random, str, int], dict]
FAULTS: dict[str, Fault] = {}


def fault(function: Fault) -> Fault:
    FAULTS[function.__name__.replace("_", "-")] = function
    return function


def inject(kind: str, world: World, rng: Random, node: str, index: int) -> Culprit:
    return Culprit(kind, **FAULTS[kind](world, rng, node, index))


def _at(node: str | None, devices: list[str | None], detail: str, **more: object) -> dict:
    return {"detail": detail, "locations": tuple((node, device) for device in devices), **more}


def _one_or_all(rng: Random, index: int) -> tuple[list[int], list[str | None]]:
    """A setting left behind on one GPU, or on the whole node."""
    if rng.random() < 0.6:
        return [index], [f"gpu{index}"]
    return list(range(8)), [None, *(f"gpu{i}" for i in range(8))]


@fault
def gpu_narrow(world, rng, node, index):
    width = world.nodes[node].rails[index].width = rng.choice([8, 8, 4, 4, 2, 1])
    return _at(node, [f"gpu{index}"], f"x{width}")


@fault
def gpu_link_speed(world, rng, node, index):
    generation = world.nodes[node].rails[index].generation = rng.choice([4, 3, 2, 1])
    return _at(node, [f"gpu{index}"], f"generation {generation}")


@fault
def adapter_narrow(world, rng, node, index):
    width = world.nodes[node].rails[index].adapter_width = rng.choice([8, 8, 4, 2])
    return _at(node, [f"mlx5_{index}"], f"x{width}")


@fault
def pcie_replays(world, rng, node, index):
    rate = world.nodes[node].rails[index].replays = 10 ** rng.uniform(2, 5)
    return _at(node, [f"gpu{index}"], f"{rate:.0f} replays a second of traffic")


@fault
def hot_gpu(world, rng, node, index):
    world.nodes[node].rails[index].celsius_per_watt *= (worse := rng.uniform(1.3, 6))
    return _at(node, [f"gpu{index}"], f"{worse:.1f} times the thermal resistance")


@fault
def failed_fan(world, rng, node, index):
    fan = world.nodes[node].dead_fan = index // 4 * 3 + rng.randrange(3)
    worse = rng.uniform(1.3, 4.5)
    for rail in world.nodes[node].rails[index // 4 * 4 :][:4]:
        rail.celsius_per_watt *= worse * rng.uniform(0.85, 1.1)
    return _at(node, [f"Fan{fan + 1}"], f"{worse:.1f} times the thermal resistance of four GPUs")


@fault
def power_cap(world, rng, node, index):
    (indices, devices), watts = _one_or_all(rng, index), rng.randrange(200, 650, 25)
    for i in indices:
        world.nodes[node].rails[i].power_limit = watts
    return _at(node, devices, f"{watts} W")


@fault
def power_brake(world, rng, node, index):
    (indices, devices), fraction = _one_or_all(rng, index), rng.choice([0.5, 0.25])
    for i in indices:
        world.nodes[node].rails[i].brake = fraction
    if len(indices) > 1 and rng.random() < 0.5:
        supply = world.nodes[node].dead_supply = rng.randrange(4)
        devices = [f"PSU{supply + 1} Status", *devices]
    return _at(node, devices, f"{fraction:.0%} of the clock")


@fault
def locked_clocks(world, rng, node, index):
    (indices, devices), clock = _one_or_all(rng, index), rng.randrange(600, 1860, 15)
    for i in indices:
        world.nodes[node].rails[i].clock_lock = clock
    return _at(node, devices, f"{clock} MHz")


@fault
def nvlink_down(world, rng, node, index):
    count = world.nodes[node].rails[index].nvlinks_down = rng.choice([1, 2, 4, 5, 9])
    return _at(node, [f"gpu{index}"], f"{count} links")


@fault
def nvlink_errors(world, rng, node, index):
    rate = world.nodes[node].rails[index].nvlink_errors = 10 ** rng.uniform(2, 5)
    return _at(node, [f"gpu{index}"], f"{rate:.0f} replays a second of traffic")


@fault
def bit_errors(world, rng, node, index):
    rail = world.nodes[node].rails[index]
    rail.lost_packets, rail.lost_at_switch = 10 ** rng.uniform(0, 2.3), not world.ethernet and rng.random() < 0.4
    end = "switch" if rail.lost_at_switch else "adapter"
    ends = [f"mlx5_{index}", f"leaf{index} port {int(node.removeprefix('node-')) + 1}"]  # of the one cable
    return _at(
        node, ends[: 1 + rail.lost_at_switch], f"{rail.lost_packets:.0f} a second of traffic, counted by the {end}"
    )


@fault
def low_rate(world, rng, node, index):
    rate = world.nodes[node].rails[index].rate = rng.choice([200, 200, 100, 50])
    return _at(node, [f"mlx5_{index}"], f"{rate} Gb/s")


@fault
def congestion(world, rng, node, index):
    fraction = world.leaf_fraction[index] = rng.uniform(0.12, 0.8)
    locations = ((None, f"leaf{index}"), *((name, f"mlx5_{index}") for name in world.nodes))
    return {"detail": f"{fraction:.0%} of the bandwidth is left", "locations": locations, "may_drain": False}


@fault
def file_server(world, rng, node, index):
    load = world.server_load[world.job.server] = 1.5 * 15 ** rng.random()
    return _at(None, [world.job.server], f"{load:.1f} times {world.usual_latency:.1f} ms")


@fault
def neighbour_cpu(world, rng, node, index):
    world.nodes[node].neighbour = Neighbour(threads := rng.uniform(100, 600))
    return _at(node, [None], f"{threads:.0f} threads", signatures=("neighbour-takes-cpus",))


@fault
def neighbour_memory(world, rng, node, index):
    world.nodes[node].neighbour = Neighbour(rng.uniform(4, 16), reclaim := rng.uniform(0.15, 0.75))
    return _at(node, [None], f"stalled {reclaim:.0%} of the time", signatures=("neighbour-takes-memory",))


@fault
def too_few_cpus(world, rng, node, index):
    job, before = world.job, world.job.cores
    job.cores = len(job.gpus) * rng.choice([1, 1, 2, 3, 4])
    return {"detail": f"{job.cores} after {before}", "signatures": ("too-few-cpus", "fewer-cpus", "cpus-crowded")}


@fault
def wrong_numa(world, rng, node, index):
    world.job.far_memory = rng.uniform(1.4, 2.5)
    return {"detail": f"copies take {world.job.far_memory:.1f} times as long", "signatures": ("wrong-numa-node",)}


@fault
def small_files(world, rng, node, index):
    world.job.lookups = world.job.compute * 10 ** rng.uniform(3.5, 5)
    return {"detail": f"{world.job.lookups:.0f} lookups a step", "signatures": ("small-file-storm",)}


@fault
def nccl_tcp(world, rng, node, index):
    world.job.tcp_gbits = rng.uniform(10, 50)
    return {"detail": f"{world.job.tcp_gbits:.0f} Gb/s a GPU", "signatures": ("nccl-over-tcp",)}


@fault
def own_code(world, rng, node, index):
    extra = world.job.compute * rng.uniform(0.05, 1.2)
    if rng.random() < 0.5:
        world.job.compute += extra
        return {"detail": "more work on the GPUs", "signatures": ("slowdown",)}
    world.job.host_code += extra
    return {"detail": "more Python between steps", "signatures": ("slowdown",)}


SET_UP = ("too-few-cpus", "wrong-numa", "small-files", "nccl-tcp")
INJECTED = tuple(kind for kind in FAULTS if kind != "own-code")
HARDWARE = tuple(kind for kind in INJECTED if kind not in SET_UP and not kind.startswith("neighbour"))
OF_ONE_NODE = tuple(kind for kind in HARDWARE if kind not in ("congestion", "file-server"))
# A link that drops under a running job kills it, and a job's binding and transport are chosen once.
ONLY_AT_START = ("nvlink-down", "low-rate", "too-few-cpus", "wrong-numa", "nccl-tcp")
