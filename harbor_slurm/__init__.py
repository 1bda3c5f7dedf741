"""Harbor for Slurm. These modules are internal: the commands and their JSON are the public surface."""

__version__ = "0.1.0"
