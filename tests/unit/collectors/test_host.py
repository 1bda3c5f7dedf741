"""The collectors of the host's own counters and of its BMC."""

import shutil
import time

from harbor_slurm.collectors import ipmi
from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest
from tests.support.sysfs_trees import read, unpack


def test_edac_throttling_and_pressure(tmp_path, samples):
    unpack(samples / "platform/sysfs-edac-throttle.tar.gz", tmp_path)
    shutil.copytree(samples / "storage/pressure", tmp_path / "proc/pressure")
    values = read("host", tmp_path).values[""]
    assert (values["host.memory_corrected"], values["host.memory_uncorrected"]) == (1, 5)  # noinfo is included
    assert (values["host.package_throttles"], values["host.io_stalled_ms"] // 100) == (30 + 6, 1598)


def test_an_entry_of_the_event_log_waits_for_the_bmcs_clock(monkeypatch):
    now = time.strftime("%m/%d/%Y | %H:%M:%S", time.gmtime())
    clocks = [ToolFailed("no answer"), "", now.replace(" |", "")]

    def run(_host, _watchdog, _tool, *words, **_):
        if "time" not in words:
            return f"   1 | {now} | Power Supply PS1 | Failure detected | Asserted" * ("sel" in words)
        if isinstance(clock := clocks.pop(0), Exception):
            raise clock
        return clock

    monkeypatch.setattr(Host, "run", run)
    memo, counts = {}, []
    for _ in range(4):
        sample = ipmi.IpmiCollector(Host("")).read(ReadRequest(memo=memo), Watchdog())
        memo, counts = sample.memo, [*counts, len(sample.events)]
    assert counts == [0, 0, 1, 0]
