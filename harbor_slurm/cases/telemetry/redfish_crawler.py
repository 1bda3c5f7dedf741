"""Walks a BMC's Redfish resources, in the older model or the newer, for its sensors and its logs."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from harbor_slurm.model.records import Event
from harbor_slurm.parsers.devices import Device
from harbor_slurm.parsers.tools import ipmitool, redfish, redfish_log
from harbor_slurm.parsers.tools.redfish import Resource
from harbor_slurm.telemetry.redfish import LoginRefused, Redfish, mappings_in
from harbor_slurm.util.errors import NoAnswer

_EVENT_LOGS = r"/(?:\w*sel|\w*eventlog|iml|log\d*|standardlog)/?$"  # not journals, audits or dumps
# An address need not tell what its sensor measures. One that names another quantity is spared its request.
_MAY_BE_A_TEMPERATURE = r"temp[^/]*/?$|/(?![^/]*(?:volt|current|power|energy|tach|pwm))[^/]+/?$"
MOST_SENSORS = 200  # of one chassis, which leaves requests for the logs


@dataclass
class CrawlResult:
    """What one walk over a BMC found."""

    time: float = 0  # when its sensors were read
    sensors: list[Device] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    log_since: float = 0  # a full log has lost what came before this
    missed: list[str] = field(default_factory=list)
    failed: bool = False  # a later crawl may read more
    refused: bool = False


def crawl(bmc: Redfish) -> CrawlResult:
    """Reads a BMC's sensors and event logs. What was read before a failure is kept."""
    result = CrawlResult(time.time())
    try:
        root = bmc.root()
        systems = list(bmc.members(root, "Systems"))
        running = all(system.get("PowerState") in (None, "On") for system in systems)
        rows = []
        try:
            for chassis in bmc.members(root, "Chassis"):
                for row in _rows(bmc, chassis):
                    rows.append(row)
        finally:
            result.sensors, numbers = redfish.sensors(rows, running)
        if not result.sensors:
            bmc.missed.append("the BMC shows no fan, supply or temperature")
        _add_logs(bmc, [*bmc.members(root, "Managers"), *systems], result, numbers)
    except NoAnswer as error:
        bmc.missed.append(str(error))
        result.failed, result.refused = True, isinstance(error, LoginRefused)
    missed = list(dict.fromkeys(bmc.missed))
    result.missed, result.failed = missed[:2] + missed[2:][-1:], result.failed or bmc.erred
    return result


def _rows(bmc: Redfish, chassis: Resource) -> Iterator[tuple[str, Resource]]:
    """Yields each fan, temperature and power supply of a chassis, after its kind.

    Many BMCs offer both models. The older is preferred, since it costs one request and the newer one for each sensor.
    """
    thermal, power = bmc.follow(chassis, "Thermal"), bmc.follow(chassis, "Power")
    fans, temperatures = mappings_in(thermal, "Fans"), mappings_in(thermal, "Temperatures")
    yield from (("fan", row) for row in fans)
    yield from (("sensor", row) for row in temperatures)
    if not (fans or temperatures):
        cooling = bmc.follow(chassis, "ThermalSubsystem")
        yield from (("fan", row) for row in bmc.members(cooling, "Fans"))
        yield from (("sensor", row) for row in _temperatures(bmc, chassis, cooling))
    supplies = mappings_in(power, "PowerSupplies") or bmc.members(
        bmc.follow(chassis, "PowerSubsystem"), "PowerSupplies"
    )
    yield from (("supply", row) for row in supplies)


def _temperatures(bmc: Redfish, chassis: Resource, cooling: Resource) -> Iterator[Resource]:
    has_any = False
    for number, sensor in enumerate(bmc.members(chassis, "Sensors", _MAY_BE_A_TEMPERATURE)):
        if number == MOST_SENSORS:
            bmc.missed.append(f"only the first {MOST_SENSORS} of its Sensors were read")
            break
        if redfish.is_celsius(sensor):
            has_any = True
            yield sensor
    if not has_any:
        yield from mappings_in(bmc.follow(cooling, "ThermalMetrics"), "TemperatureReadingsCelsius")


def _add_logs(bmc: Redfish, owners: list[Resource], result: CrawlResult, numbers: dict[int, Device]) -> None:
    ahead, logs = 0.0, 0
    for owner in owners:  # managers first, since theirs is the clock
        ahead = _clock_ahead(owner, ahead)
        for service in bmc.members(owner, "LogServices", _EVENT_LOGS):
            ahead, logs = _clock_ahead(service, ahead), logs + 1
            entries = redfish_log.dated(bmc.members(service, "Entries"), ahead)
            if entries and len(entries) >= (redfish.number_in(service, "MaxNumberOfRecords") or math.inf):
                if service.get("OverWritePolicy") == "NeverOverWrites":
                    bmc.missed.append("the BMC's event log is full, and takes no more")
                else:
                    result.log_since = max(result.log_since, entries[0][0])
            events = redfish_log.events(entries, result.sensors, numbers)
            result.events += [event for event in events if not redfish_log.is_among(event, result.events)]
    if not logs:
        bmc.missed.append("the BMC shows no event log")


def _clock_ahead(resource: Resource, otherwise: float) -> float:
    """Returns how far the clock of this resource is ahead, if it shows one."""
    if (bmc_time := redfish_log.read_time(resource.get("DateTime"))) is None:
        return otherwise
    return ipmitool.clock_ahead(bmc_time, time.time())
