"""`harbor`. Each command imports what it needs when it runs."""

import click

from harbor_slurm import __version__
from harbor_slurm.cli.annotate import annotate
from harbor_slurm.cli.backup import backup, restore
from harbor_slurm.cli.check import check
from harbor_slurm.cli.demo import demo
from harbor_slurm.cli.doctor import doctor
from harbor_slurm.cli.drain import drain
from harbor_slurm.cli.explain import explain
from harbor_slurm.cli.export import export
from harbor_slurm.cli.incidents import dismiss, incidents
from harbor_slurm.cli.init import init
from harbor_slurm.cli.job import job
from harbor_slurm.cli.maintenance import maintenance
from harbor_slurm.cli.nodes import accept, nodes
from harbor_slurm.cli.offenders import offenders
from harbor_slurm.cli.panel import panel
from harbor_slurm.cli.preflight import preflight
from harbor_slurm.cli.resume import resume
from harbor_slurm.cli.services import record, serve
from harbor_slurm.cli.signatures import signatures
from harbor_slurm.cli.summary import summary
from harbor_slurm.cli.verify import verify

_WITHOUT_A_CLUSTER = [explain, check, demo, signatures]
_FOR_ALL = [job, nodes, panel, summary, incidents, preflight, offenders, export]
_FOR_OPERATORS = [accept, annotate, dismiss, drain, verify, resume, maintenance]
_FOR_THE_INSTALL = [init, doctor, record, serve, backup, restore]


@click.group(
    commands=[*_WITHOUT_A_CLUSTER, *_FOR_ALL, *_FOR_OPERATORS, *_FOR_THE_INSTALL],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, "-V", "--version")
def main() -> None:
    """Health checks and job forensics for Slurm GPU clusters."""
