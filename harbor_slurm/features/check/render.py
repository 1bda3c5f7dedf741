"""The report of `harbor check`."""

from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.render import devices
from harbor_slurm.render.display import Display
from harbor_slurm.render.verdict import verdict


def report(node: NodeHealth, diagnosis: Diagnosis, display: Display, verbose: bool = False) -> str:
    """Returns the tables of the machine's devices, and then its verdict."""
    return "\n\n".join([f"Node {node.node}", *devices.tables(node), verdict(diagnosis, display, verbose)])
