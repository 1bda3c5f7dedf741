"""`harbor`. Each command imports what it needs when it runs."""

import click

from harbor_slurm import __version__
from harbor_slurm.cli.demo import demo
from harbor_slurm.cli.services import record, serve
from harbor_slurm.features.backup.command import backup, restore
from harbor_slurm.features.check.command import check
from harbor_slurm.features.doctor.command import doctor
from harbor_slurm.features.drain.command import drain
from harbor_slurm.features.drain.resume_command import resume
from harbor_slurm.features.explain.command import explain
from harbor_slurm.features.export.command import export
from harbor_slurm.features.incidents.command import dismiss, incidents
from harbor_slurm.features.install.command import init
from harbor_slurm.features.jobs.command import job
from harbor_slurm.features.maintenance.command import maintenance
from harbor_slurm.features.nodes.command import accept, nodes
from harbor_slurm.features.offenders.command import offenders
from harbor_slurm.features.panel.command import panel
from harbor_slurm.features.preflight.command import preflight
from harbor_slurm.features.signatures.command import signatures
from harbor_slurm.features.summary.command import summary
from harbor_slurm.features.verdicts.command import annotate
from harbor_slurm.features.verify.command import verify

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
