"""Simulated exporters: series with the real ones' names and labels, to be backfilled into a real Prometheus."""

import re

SCRAPE = 30
GPU = {
    "GPU_UTIL": 97, "GPU_TEMP": 62, "MEMORY_TEMP": 70, "POWER_USAGE": 610, "SM_CLOCK": 1980, "MAX_SM_CLOCK": 1980,
    "PCIE_LINK_GEN": 5, "PCIE_MAX_LINK_GEN": 5, "PCIE_LINK_WIDTH": 16, "PCIE_MAX_LINK_WIDTH": 16,
    "PCIE_REPLAY_COUNTER": 3, "ECC_DBE_VOL_TOTAL": 0, "CLOCK_THROTTLE_REASONS": 0, "XID_ERRORS": None,
}  # fmt: skip
PORT = {"state_id": 4, "rate_bytes_per_second": 5e10, "link_downed_total": 1, "symbol_error_total": 40}


def steps(first, *changes):
    """A value that becomes another at each (seconds after the start, value). None is no sample."""
    return lambda t: [first, *(value for at, value in changes if t >= at)][-1]


class Exporters:
    """A value is a number, or a function of the seconds since `start`."""

    def __init__(self, start, seconds):
        self.start, self.series = start, {}
        self.times = range(-290, seconds + 200, SCRAPE)

    def add(self, metric, labels, value, times=None):
        for t in times or self.times:
            if (now := value(t) if callable(value) else value) is not None:
                own = {"__name__": metric} | (labels(t, now) if callable(labels) else labels)
                self.series.setdefault(tuple(own.items()), []).append((self.start + t, now))

    def gpus(self, node, count=4, odd=1, labels=None, times=None, **changed):
        """The GPU with the index `odd` has the changed values and labels."""
        for index in range(count):
            usual = {
                "instance": "10.1.0.7:9400", "Hostname": f"{node}.example.org", "gpu": str(index),
                "UUID": f"GPU-{node}-{index}", "pci_bus_id": f"00000000:{0x4A + index:02X}:00.0", "modelName": "H100",
            }  # fmt: skip
            for field, value in (GPU | (changed if index == odd else {})).items():

                def labelled(t, now, usual=usual, field=field, more=labels if index == odd else None):
                    return usual | (more(t) if more else {}) | ({"err_code": str(now)} if "XID" in field else {})

                self.add(f"DCGM_FI_DEV_{field}", labelled, value, times)

    def host(self, node, boot=1e9, times=None, **changed):
        """With two adapters; mlx5_1 has the changed values."""
        instance = {"instance": f"{node}:9100"}
        self.add("node_boot_time_seconds", instance, boot, times)
        for device in ("mlx5_0", "mlx5_1"):
            self.add("node_infiniband_info", instance | {"device": device, "board_id": "MT_0000000838"}, 1, times)
            values = PORT | {"port_data_transmitted_bytes_total": lambda t: 1e13 + 1e9 * t}
            for name, value in (values | (changed if device == "mlx5_1" else {})).items():
                self.add(f"node_infiniband_{name}", instance | {"device": device, "port": "1"}, value, times)

    def scrape(self, text, node):
        """A real exporter's recorded output, repeated at every scrape."""
        for metric, inner, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", text, re.M):
            labels = dict(re.findall(r'(\w+)="([^"\\]*)"', inner)) | {"instance": f"{node}:9100"}
            self.add(metric, labels, value)

    def all(self):
        return [(dict(labels), points) for labels, points in self.series.items()]
