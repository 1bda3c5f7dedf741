"""Faults to inject into a simulated fleet. Each is a function that changes one machine."""

import json
import uuid

from harbor_slurm.features.jobs.api import JobQuery

ALL = ["n1", "n2", "n3", "n4"]  # of `full_fleet`


def json_diagnosis(fleet, job=1):
    """Returns the last attempt's entry of `harbor-job JOB --json`."""
    return json.loads(fleet.report(JobQuery(ids=[str(job)]), json=True))[-1]


def load(fleet, nodes, **values):
    """Makes every GPU of these nodes busy."""
    for name in nodes:
        for gpu in fleet.machines[name].gpus:
            vars(gpu).update({"utilization": 97, "temperature": 62} | values)


def gpu(index=3, **values):
    """Returns a fault that sets attributes of one GPU."""
    return lambda machine: vars(machine.gpus[index]).update(values)


def adapter(index=2, **values):
    """Returns a fault that sets attributes of one network adapter."""
    return lambda machine: vars(machine.adapters[index]).update(values)


def count(index=2, **rises):
    """Returns a fault that raises counters of one network adapter."""
    return lambda machine: machine.adapters[index].counters.update(rises)


def both(*faults):
    return lambda machine: [fault(machine) for fault in faults]


def fan(rpm):
    return lambda machine: machine.bmc.fans.__setitem__(2, rpm)


def everywhere(fleet, fault, nodes=ALL):
    """Returns a fault that hits all these nodes, whichever machine it is given."""
    return lambda _: [fault(fleet.machines[name]) for name in nodes]


def nothing(machine):
    pass


HOT = gpu(temperature=86, memory_temperature=84, clock_reasons=0x20, sm_clock=1100)
COOL = gpu(temperature=62, memory_temperature=None, clock_reasons=0, sm_clock=None)


def come_back_as_another_machine(fleet, node="n2", adapters=True):
    """Boots the node with new hardware under the same name, as happens to a cloud node."""
    machine = fleet.machines[node]
    machine.repair()
    for gpu in machine.gpus:
        gpu.uuid = f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, gpu.uuid)}"
    for adapter in machine.adapters if adapters else ():
        adapter.guid += 1 << 20
    fleet.now += 600
    fleet.boot(node)
