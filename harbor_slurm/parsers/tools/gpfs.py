"""`mmpmon -s -p` for `fs_io_s`, and `mmhealth node show -Y`."""

from urllib.parse import unquote

from harbor_slurm.parsers.numbers import whole

_COUNTERS = {
    "_br_": "storage.read_bytes",
    "_bw_": "storage.write_bytes",
    "_rdc_": "storage.reads",
    "_wc_": "storage.writes",
    "_oc_": "storage.lookups",
}
_STATES = {"HEALTHY": (0, 0), "TIPS": (0, 0), "DEGRADED": (1, 0), "FAILED": (0, 1)}  # any other is unknown


def read_volumes(text: str) -> dict[str, dict[str, float]]:
    """Returns mmpmon's counters by file system."""
    by_file_system: dict[str, dict[str, float]] = {}
    for words in map(str.split, text.splitlines()):
        row = dict(zip(words[1::2], words[2::2], strict=False))
        if words[:1] == ["_fs_io_s_"] and row.get("_rc_") == "0" and "_fs_" in row:
            by_file_system[row["_fs_"]] = {
                name: count for key, name in _COUNTERS.items() if (count := whole(row.get(key))) is not None
            }
    return by_file_system


def read_health(text: str) -> dict[str, dict[str, float]]:
    """Returns mmhealth's states by file system."""
    header: list[str] = []
    by_file_system: dict[str, dict[str, float]] = {}
    for cells in (line.split(":") for line in text.splitlines() if line.startswith("mmhealth:State:")):
        row = dict(zip(header, map(unquote, cells), strict=False))
        if cells[2] == "HEADER":
            header = cells
        elif row.get("entitytype") == "FILESYSTEM" and (state := _STATES.get(row.get("status", ""))):
            by_file_system[row.get("entityname", "")] = {"storage.degraded": state[0], "storage.failed": state[1]}
    return by_file_system
