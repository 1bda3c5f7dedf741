"""What can befall a simulated fleet, each as a function of a machine, and how to ask what the server makes of it."""

import json

import msgspec

from harbor_slurm.features.jobs.api import JobQuery

ALL = ["n1", "n2", "n3", "n4"]  # of `full_fleet`


def ask(fleet, operation, request, uid=0):
    return fleet.handle(operation, uid, msgspec.json.encode(request))


def judged(fleet, job=1):
    return json.loads(fleet.report(JobQuery(ids=[str(job)]), json=True))[-1]


def load(fleet, nodes, **values):
    for name in nodes:
        for gpu in fleet.machines[name].gpus:
            vars(gpu).update({"utilization": 97, "temperature": 62} | values)


def gpu(index=3, **values):
    return lambda machine: vars(machine.gpus[index]).update(values)


def adapter(index=2, **values):
    return lambda machine: vars(machine.adapters[index]).update(values)


def count(index=2, **rises):
    return lambda machine: machine.adapters[index].counters.update(rises)


def both(*faults):
    return lambda machine: [fault(machine) for fault in faults]


def fan(rpm):
    return lambda machine: machine.bmc.fans.__setitem__(2, rpm)


def everywhere(fleet, fault, nodes=ALL):
    return lambda _: [fault(fleet.machines[name]) for name in nodes]


def nothing(machine):
    pass


HOT = gpu(temperature=86, memory_temperature=84, clock_reasons=0x20, sm_clock=1100)
COOL = gpu(temperature=62, memory_temperature=None, clock_reasons=0, sm_clock=None)
