"""A BMC of the newer model, which has a resource for each sensor."""

from contextlib import closing

import pytest

from harbor_slurm.telemetry import redfish
from tests.integration.telemetry.test_redfish import troubled, visit
from tests.support.redfish import ROOT, THERMAL, Mockup, link, simulated, status

CHASSIS = f"{ROOT}/Chassis/1"


def bmc(sensors):
    """Its fan has failed and its inlet is too hot. No sensor's address tells what it measures."""
    resources, paths = simulated(), [f"{CHASSIS}/Sensors/{number}" for number in range(sensors)]
    del resources[THERMAL]
    resources |= {path: {"Name": "Rail", "ReadingType": "Voltage", "Reading": 12, **status()} for path in paths}
    return Mockup(
        resources
        | {
            CHASSIS: {"ThermalSubsystem": link(f"{CHASSIS}/Cooling"), "Sensors": link(f"{CHASSIS}/Sensors")},
            f"{CHASSIS}/Cooling": {"Fans": link(f"{CHASSIS}/Fans")},
            f"{CHASSIS}/Fans": {"Members": [{"Name": "Fan 1", "SpeedPercent": {"Reading": 0}, **status("Critical")}]},
            f"{CHASSIS}/Sensors": {"Members": list(map(link, paths))},
            paths[0]: {"Name": "Inlet Temp", "ReadingType": "Temperature", "Reading": 48, **status("Critical")},
        }
    )


@pytest.mark.parametrize(("sensors", "gaps"), [(3, []), (500, ["only the first 200 of its Sensors were read"])])
def test_a_temperature_is_known_by_its_type_and_many_sensors_leave_room_for_the_log(sensors, gaps):
    with closing(bmc(sensors)) as mockup:
        found = visit(mockup)
    assert troubled(found) == {"Fan 1", "Inlet Temp"} and found.missed == gaps
    assert mockup.requests[-1].endswith("/Entries")


def test_what_was_read_before_the_visit_was_cut_short_is_kept(monkeypatch):
    monkeypatch.setattr(redfish, "MAX_REQUESTS", 15)
    with closing(bmc(30)) as mockup:
        found = visit(mockup)
    assert found.failed and troubled(found) == {"Fan 1", "Inlet Temp"}
