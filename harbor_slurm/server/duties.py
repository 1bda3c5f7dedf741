"""What the centre does with nobody asking. The server repeats each in a thread; one machine does them in passing."""

from harbor_slurm.fleet import maintenance, slurm_watch
from harbor_slurm.server.service import Service
from harbor_slurm.slurm import control
from harbor_slurm.slurm.interface import NodeState, Slurm

SLICE = 5  # seconds for each kind of work, so that none starves the others
SLURM_TIMEOUT = 10


def correlate(service: Service) -> None:
    try:
        service.correlator.poll()
    finally:
        service.correlator.diagnose_ended(SLICE)
        if service.correlator.prune_is_due():
            service.correlator.prune()


def watch(service: Service) -> None:
    service.watchman.sweep(SLICE)
    service.watchman.look_at_running_jobs(SLICE / 5)
    service.tend()


def follow_slurm(service: Service, slurm: Slurm) -> None:
    def look() -> tuple[dict[str, NodeState], list[control.Reservation]]:
        return slurm.nodes(SLURM_TIMEOUT), control.reservations(SLURM_TIMEOUT)

    reservations = slurm_watch.notice(service.store, look, service.clock, service.settings.probation_jobs)
    maintenance.follow_reservations(service.store, service.judge, reservations, service.clock())
