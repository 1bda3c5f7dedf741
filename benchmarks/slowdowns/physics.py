"""How long a synchronous training step takes on given hardware. Nothing here knows what Harbor looks for."""

from dataclasses import dataclass, field
from random import Random

TOP_CLOCK, LOWEST_CLOCK = 1980, 345  # MHz, of an H100
IDLE_WATTS, SPIN_WATTS, DEFAULT_WATTS = 75, 135, 700
MAX_CELSIUS = 87
POWER_CURVE = 2.4  # voltage falls with the clock
LOCKED, CAPPED, HALVED, HOT, VERY_HOT, BRAKED = 0x2, 0x4, 0x8, 0x20, 0x40, 0x80
PCIE_GBITS, PORT_GBITS, NVLINKS, CORES = 430, 400, 18, 112
REPLAY_SECONDS = 50e-6  # what one replay stalls a link, with its share of retraining
RESEND_SECONDS = 0.03  # what a lost packet stalls a queue pair


@dataclass
class Rail:
    """A GPU, its adapter, and their links."""

    celsius_per_watt: float
    leakage: float
    power_limit: int = DEFAULT_WATTS
    clock_lock: int = TOP_CLOCK
    brake: float = 1  # the fraction of the clock that is left
    width: int = 16
    generation: int = 5
    replays: float = 0  # errors are per second of traffic
    nvlinks_down: int = 0
    nvlink_errors: float = 0
    adapter_width: int = 16
    rate: int = PORT_GBITS
    lost_packets: float = 0
    lost_at_switch: bool = False  # only the receiving end counts them

    @property
    def pcie(self) -> float:
        return self.width / 16 * 2 ** (self.generation - 5) / (1 + self.replays * REPLAY_SECONDS)

    @property
    def nvlink(self) -> float:
        return (1 - self.nvlinks_down / NVLINKS) / (1 + self.nvlink_errors * REPLAY_SECONDS)

    @property
    def fabric(self) -> float:
        # GPUDirect traffic crosses both PCIe links before the cable.
        narrowest = min(self.rate, PCIE_GBITS * self.pcie, PCIE_GBITS * self.adapter_width / 16)
        return narrowest / PORT_GBITS / (1 + self.lost_packets * RESEND_SECONDS)


@dataclass
class Neighbour:
    threads: float
    reclaim: float = 0  # the fraction of time that tasks on its node stall for memory


@dataclass
class Node:
    rails: list[Rail]
    inlet: float
    dead_fan: int | None = None
    dead_supply: int | None = None
    neighbour: Neighbour | None = None


@dataclass
class Job:
    """Times are seconds a step on sound hardware."""

    nodes: list[str]
    gpus: range
    watts: float  # what its kernels draw at the top clock
    compute: float
    clock_bound: float
    copy: float
    copy_hidden: float  # how much prefetching and overlap can hide
    nvlink: float
    fabric: float
    fabric_hidden: float
    read: float
    decode: float
    server: str
    reads: float  # a step, on each node
    cores: int
    busy_cores: float  # what its loaders use when they run flat out
    pinned: bool
    batch: int
    batch_scale: float = 1
    far_memory: float = 1  # what copies cost across sockets
    lookups: float = 0  # a step, beyond the usual few
    tcp_gbits: float = 0
    host_code: float = 0  # Python between steps, while the GPUs idle


@dataclass
class World:
    nodes: dict[str, Node]
    job: Job
    ethernet: bool
    usual_latency: float
    error_floor: float  # scales the errors that sound links have
    server_load: dict[str, float] = field(default_factory=dict)  # multiples of the usual latency
    leaf_fraction: dict[int, float] = field(default_factory=dict)  # the bandwidth that other traffic leaves


@dataclass
class Step:
    seconds: float
    clocks: dict[tuple[str, int], tuple[float, int]]  # MHz, and the reasons
    computing: dict[tuple[str, int], float]
    starved: dict[str, float]
    decoding: dict[str, float]
    reading: float
    on_fabric: float


def new_world(rng: Random, names: list[str], job_nodes: int, half_node: bool) -> World:
    def node() -> Node:
        # The rear row breathes the front row's air.
        rails = [Rail(rng.gauss(0.058 + rear * (i % 2), 0.003), rng.gauss(1, 0.015)) for i in range(8)]
        return Node(rails, rng.uniform(19, 26))

    rear, compute = rng.uniform(0, 0.014), 0.4 * 12 ** rng.random()
    gpus = rng.choice([range(4), range(4, 8)]) if half_node else range(8)
    cores, fabric, copy = len(gpus) * rng.choice([8, 12, 14]), rng.uniform(0.04, 0.45), 0.01 * 25 ** rng.random()
    loader, reading = compute * rng.uniform(0.3, 0.95), rng.uniform(0.15, 0.7)
    job = Job(
        nodes=names[:job_nodes],
        gpus=gpus,
        watts=rng.uniform(480, 740),
        compute=compute,
        clock_bound=rng.uniform(0.65, 0.95),
        copy=compute * copy,
        copy_hidden=compute * rng.choice([0, 0, rng.uniform(0.05, 0.4)]),
        nvlink=compute * rng.uniform(0.03, 0.35),
        fabric=compute * fabric,
        fabric_hidden=compute * rng.choice([0, rng.uniform(0, 0.2), rng.uniform(0.1, 0.6)]),
        read=loader * reading,
        decode=loader * (1 - reading),
        server=rng.choice(["tank01", "tank02"]),
        reads=compute * rng.uniform(150, 2500),
        cores=cores,
        busy_cores=cores * rng.uniform(0.4, 0.8),
        pinned=rng.random() < 0.7,
        batch=rng.choice([128, 256, 512, 1024]),
    )
    return World({name: node() for name in names}, job, rng.random() < 0.25, rng.uniform(0.6, 4), rng.random())


def watts_at(job: Job, rail: Rail, clock: float) -> float:
    return SPIN_WATTS + (job.watts * rail.leakage - SPIN_WATTS) * (clock / TOP_CLOCK) ** POWER_CURVE


def clock_of(job: Job, node: Node, rail: Rail) -> tuple[float, int]:
    def within(watts: float) -> float:
        fraction = max(watts - SPIN_WATTS, 0) / (job.watts * rail.leakage - SPIN_WATTS)
        return max(TOP_CLOCK * fraction ** (1 / POWER_CURVE), LOWEST_CLOCK)

    cool = within((MAX_CELSIUS - node.inlet) / rail.celsius_per_watt)
    limits = [
        (TOP_CLOCK, 0),
        (rail.clock_lock, LOCKED),
        (within(rail.power_limit), CAPPED),
        (cool, HOT if cool > TOP_CLOCK / 2 else HOT | VERY_HOT | HALVED),
        (TOP_CLOCK * rail.brake, BRAKED | HALVED),
    ]
    return min(limits)


def cores_granted(job: Job, node: Node) -> float:
    """Returns the fraction of their CPU demand that the loaders get. Each rank's main thread takes a core."""
    rivals = node.neighbour.threads if node.neighbour and not job.pinned else 0
    wanted = job.busy_cores + len(job.gpus)
    return min(1, (job.cores if job.pinned else CORES) / (wanted + rivals))


def step_of(world: World) -> Step:
    job, scale = world.job, world.job.batch_scale
    used = {(name, i): world.nodes[name].rails[i] for name in job.nodes for i in job.gpus}
    clocks = {key: clock_of(job, world.nodes[key[0]], rail) for key, rail in used.items()}
    computing = {
        key: scale * job.compute * (1 - job.clock_bound + job.clock_bound * TOP_CLOCK / clock)
        for key, (clock, _) in clocks.items()
    }
    copying = {
        key: scale * max(job.copy * job.far_memory / rail.pcie - job.copy_hidden, 0) for key, rail in used.items()
    }
    # A ring is as fast as its slowest hop.
    ring = min(rail.fabric * world.leaf_fraction.get(i, 1) for (_, i), rail in used.items())
    on_fabric = job.fabric / (job.tcp_gbits / PORT_GBITS if job.tcp_gbits else ring)
    collectives = scale * job.nvlink / min(rail.nvlink for rail in used.values())
    collectives += max(on_fabric - scale * job.fabric_hidden, 0)
    reading = scale * (job.read * world.server_load.get(job.server, 1) + job.lookups * 1e-3 / job.busy_cores)
    starved, decoding, ready = {}, {}, []
    for name in job.nodes:
        node = world.nodes[name]
        stalled = node.neighbour.reclaim if node.neighbour else 0
        decoding[name] = scale * job.decode * job.far_memory**0.5 / cores_granted(job, node)
        own = max(computing[name, i] + copying[name, i] for i in job.gpus) + collectives + job.host_code
        # Loaders work ahead, so they cost nothing until they take longer than the step.
        starved[name] = max((reading + decoding[name]) / (1 - stalled) - own, 0)
        ready.append(own + starved[name])
    return Step(max(ready), clocks, computing, starved, decoding, reading, on_fabric)


def loss(before: World, after: World) -> float:
    return 1 - step_of(before).seconds / step_of(after).seconds
