"""Fans, supplies, temperatures and the event log, through ipmitool. The log is never cleared."""

import time

from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.model import locations
from harbor_slurm.parsers.tools import ipmitool

SOURCE = "ipmi"
SECONDS = 60.0  # a BMC takes a tenth of a second for each sensor
NEWEST_ENTRIES = 64
DAY = 86_400


def why_absent(host: Host) -> str | None:
    return host.lacks("ipmitool")


class IpmiCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.memo = request.memo
        try:
            for sensor in ipmitool.read_sensors(self._host.run(watchdog, "ipmitool", "sdr", "elist", seconds=SECONDS)):
                if not self._host.ignores(sensor.attrs["name"]):
                    sample.parts[sensor.location], sample.values[sensor.location] = (
                        (sensor.kind, sensor.attrs),
                        sensor.values,
                    )
            sample.whole = bool(sample.parts)
            self._read_log(sample, watchdog)
        except ToolFailed as error:
            if "Could not open device" in str(error):
                sample.absent = "no BMC answers here: is the ipmi_devintf module loaded, and is this root?"
            else:
                sample.gap(locations.NODE, SOURCE, str(error))
        return sample

    def _read_log(self, sample: Sample, watchdog: Watchdog) -> None:
        """Adds an event for each new trouble in the BMC's log, dated by this node's clock."""
        text = self._host.run(watchdog, "ipmitool", "sel", "elist", "last", str(NEWEST_ENTRIES), seconds=SECONDS)
        entries = [entry for entry in ipmitool.read_log(text) if entry.trouble and entry.time]
        new = [entry for entry in entries if [entry.id, entry.time] not in sample.memo.get("seen", [])]
        if (ahead := self._clock_ahead(sample, watchdog) if new else 0) is None:
            return  # they stay new until they can be dated
        sample.memo = {"seen": [[entry.id, entry.time] for entry in entries]}
        for position, entry in enumerate(entries):
            what = (entry.sensor, entry.text.split(" | ")[1])
            later = (
                log_entry
                for log_entry in entries[position:]
                if (log_entry.sensor, log_entry.text.split(" | ")[1]) == what
            )
            recovery = next((log_entry for log_entry in later if not log_entry.asserted), None)
            at = (entry.time or 0) - ahead
            if entry.asserted and (entry in new or recovery in new) and -DAY < at - sample.time < SECONDS * 2:
                if self._host.ignores(entry.sensor):
                    continue
                location = locations.NODE if entry.kind == "node" else locations.sensor(entry.sensor)
                fields: dict[str, str | int | float] = {"trouble": entry.trouble or "", "kind": entry.kind}
                fields |= {"recovered": 1} if recovery else {}
                fields |= {"name": entry.sensor} if location else {}
                last = at + (recovery.time or 0) - (entry.time or 0) if recovery else None
                sample.events.append((location, "bmc.logged", at, last, fields, entry.text, entry.id))

    def _clock_ahead(self, sample: Sample, watchdog: Watchdog) -> float | None:
        if (now := ipmitool.read_time(self._host.run(watchdog, "ipmitool", "sel", "time", "get"))) is None:
            sample.gap(locations.NODE, "bmc", "its clock is not set, so its event log cannot be dated")
            return None
        return ipmitool.clock_ahead(now, time.time())


ENTRY = Entry(SOURCE, why_absent, IpmiCollector, every=60, tools=("ipmitool",), deadline=SECONDS + 10)
