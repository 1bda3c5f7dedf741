"""The report of `harbor maintenance`."""

from harbor_slurm.features.maintenance.api import MaintenanceReply
from harbor_slurm.render import reports
from harbor_slurm.render.display import Display


def windows(reply: MaintenanceReply, display: Display) -> str:
    return reports.render("maintenance/maintenance", display, windows=reply.windows)
