"""The collectors of drives and file systems, on recorded trees."""

import re

from harbor_slurm.model.rates import intervals
from harbor_slurm.model.readings import READINGS
from tests.support.sysfs_trees import put, read, unpack


def mean(values, what):
    """Since the counters began, as the server would work it out."""
    columns = {name: [(0, 0), (60, value)] for name, value in values.items()}
    return [value for _, _, value in intervals(READINGS[f"storage.{what}_latency"].rate, columns)]


def test_diskstats(tmp_path, samples):
    put(tmp_path, {"proc/diskstats": (samples / "storage/diskstats.txt").read_text()})
    values = read("block", tmp_path).values
    assert values["drive/nvme0"]["storage.reads"] == 47114 and mean(values["drive/nvme0"], "read") == [0.4595]
    assert not any(re.search(r"sd[a-z]\d|dm-|loop|ram", location) for location in values)


def test_mountstats(tmp_path, samples):
    put(tmp_path, {"proc/self/mountstats": (samples / "storage/mountstats-duplicate-mount.txt").read_text()})
    (values,) = read("nfs", tmp_path).values.values()
    assert (mean(values, "read"), mean(values, "write")) == ([61.16], [])
    put(tmp_path, {"proc/self/mountstats": (samples / "storage/mountstats-four-mounts.txt").read_text()})
    assert [attrs["name"] for _, attrs in read("nfs", tmp_path).parts.values()] == ["/A", "/B", "/C", "/D"]


def test_lustre(tmp_path, samples):
    unpack(samples / "storage/lustre-2.10-client.tar.gz", tmp_path)
    values = read("lustre", tmp_path).values["mount/lustrefs"]
    assert (mean(values, "write"), mean(values, "read"), values["storage.disconnected"]) == ([6.056], [], 0)
    imports = sorted(tmp_path.glob("proc/fs/lustre/osc/*/import"))
    for path, state in zip(imports, ("IDLE", "DISCONN"), strict=False):  # synthetic
        path.write_text(path.read_text().replace("state: FULL", f"state: {state}"))
    assert read("lustre", tmp_path).values["mount/lustrefs"]["storage.disconnected"] == 1


def test_newer_lustre_leaves_pings_out(tmp_path, samples):
    for layer, target in (("llite", "lustre-ffff8b90"), ("osc", "lustre-OST0000-osc-ffff8b90")):
        text = (samples / f"storage/lustre-2025-{layer}-stats.txt").read_text()
        put(tmp_path, {f"sys/kernel/debug/lustre/{layer}/{target}/stats": text})
    values = read("lustre", tmp_path).values["mount/lustre"]
    assert (
        round(values["storage.write_ms"] / values["storage.writes"], 3) == 2.599
        and values["storage.write_bytes"] == 176653
    )
