"""`smpquery` and `perfquery`, from infiniband-diags."""

import re

from harbor_slurm.parsers.numbers import whole

ERROR_COUNTERS = {  # reading: perfquery's name, the file in sysfs
    "ib.symbol_errors": ("SymbolErrorCounter", "symbol_error"),
    "ib.link_downed": ("LinkDownedCounter", "link_downed"),
    "ib.link_recoveries": ("LinkErrorRecoveryCounter", "link_error_recovery"),
    "ib.receive_errors": ("PortRcvErrors", "port_rcv_errors"),
    "ib.integrity_errors": ("LocalLinkIntegrityErrors", "local_link_integrity_errors"),
    "ib.overruns": ("ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors"),
    "ib.discards": ("PortXmitDiscards", "port_xmit_discards"),
    "ib.wait": ("PortXmitWait", "port_xmit_wait"),
}


def fields(text: str) -> dict[str, str]:
    """Returns the `Name:....value` lines of either tool."""
    return {name: value.strip() for name, value in re.findall(r"^(\w[\w ]*):\.+(.*)$", text, re.M)}


def port_counters(text: str) -> dict[int, dict[str, float]]:
    """Returns perfquery's error counters by port."""
    pieces = re.split(r"^# Port (?:extended )?counters: .*? port (\d{1,3}).*$", text, flags=re.M)[1:]
    ports: dict[int, dict[str, float]] = {}
    for port, body in zip(pieces[::2], map(fields, pieces[1::2]), strict=True):
        counts = {name: whole(body.get(key)) for name, (key, _) in ERROR_COUNTERS.items()}
        ports[int(port)] = {name: count for name, count in counts.items() if count is not None}
    return ports
