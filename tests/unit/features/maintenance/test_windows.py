"""The beginning and the end of a maintenance window."""

import pytest

from harbor_slurm.features.maintenance import windows
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.schedulers.base import Reservation
from harbor_slurm.util.errors import BadInput

NARROW = "pcie-width-below-rated n2 gpu3"


@pytest.mark.parametrize("operator", [["n1", "n2", "n3"]], indirect=True)
def test_maintenance_opens_nothing_and_lists_what_came_back_worse(operator):
    fleet, machine = operator.fleet, operator.fleet.machines["n2"]
    operator.ask(MaintenanceRequest(["n1", "n2"], int(fleet.now + 3600), reason="driver"))
    fleet.run(5)
    machine.xid(1, 79, "GPU has fallen off the bus.")
    machine.gpus[2].correctable += 1_000_000
    operator.narrow()
    operator.narrow("n3")
    assert operator.outlines() == ["open pcie-width-below-rated n3 gpu3"]
    operator.ask(MaintenanceRequest(["n1", "n2"], end=True))
    fleet.run(10)
    (window,) = operator.ask(MaintenanceRequest(), uid=1234).windows
    assert window.state == "ended" and len(window.worse) == 1 and window.worse[0].startswith("n2: gpu3 ")
    assert operator.outlines()[1:] == [f"open {NARROW}"]


def test_a_maintenance_reservation_opens_nothing_while_it_lasts(operator):
    fleet = operator.fleet
    reservation = Reservation("switches", ["n2"], int(fleet.now), int(fleet.now) + 3600, maintenance=True)
    operator.narrow()  # before the reservation has been noticed
    windows.follow_reservations(fleet.store, fleet.context.diagnoser, [reservation], fleet.now)
    operator.narrow()
    assert operator.incidents() == []
    windows.follow_reservations(fleet.store, fleet.context.diagnoser, [], fleet.now)
    operator.narrow()
    assert operator.outlines() == [f"open {NARROW}"]


@pytest.mark.parametrize("seconds", [-5, 31 * 86_400])
@pytest.mark.parametrize("operator", [["n1", "n2"]], indirect=True)
def test_maintenance_ends_in_the_near_future(operator, seconds):
    with pytest.raises(BadInput, match="next 30 days"):
        operator.ask(MaintenanceRequest(["n1"], int(operator.fleet.now + seconds)))
