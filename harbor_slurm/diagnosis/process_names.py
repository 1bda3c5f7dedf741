"""Takes the process's name out of a kernel line. A tenant chooses it: up to 15 characters, commas and colons too."""

import re

REDACTED = "(redacted)"
# The events whose lines are known to hold nothing else of a tenant's. Not among them: kills for memory, crashes of
# programs, and errors that no pattern places.
_OF_HARDWARE = re.compile(
    r"kernel\.(?:s?xid|aer\w*|amdgpu_\w+|gpu_\w+|hca_\w+|nvme_\w+|driver_\w+|section\w*"
    r"|(?:cable|disk|hardware|medium|memory|peermem)_error|cpu_throttled|gsp_failed|iommu_fault|link_down|lnet_timeout"
    r"|lockup|machine_check|no_fabric_address|nvlink_not_detected|oops|overheated|panic|pcie_link_lost|server_lost"
    r"|some_gpu_lost|uvm_fatal)"
)
# As in the examples of signatures/patterns/kernel, and amdgpu's `process %s pid %d thread %s pid %d`.
_NAMED = re.compile(
    r"(?<=\bname=)(?!<unknown>)(?:.{0,15}(?=, )|[^,]*)"
    r"|(?:(?<=[Pp]rocess )|(?<=thread )).{1,40}?(?= pid:? \d)"
    r"|(?<=: comm )(?:.{1,15}(?=: )|[^:]+)"
    r"|(?<=\bComm: ).+"
    r"|(?:(?<=Killing )|(?<=SIGBUS to )).+(?=:\d+ due to)"
    r"|(?<=INFO: task ).+(?=:\d+ (?:blocked|can't die|is blocked))"
    r"|(?<=s! \[).+(?=:\d+\])"
    r"|(?<=^beegfs: ).{1,40}(?=\(\d+\): )"
    r"|(?<=the client ').+(?=' \(pid)"
)
_SMB_SHARE = re.compile(r"(\\\\[^\\\s]+)\\\S+")


def without_process(line: str) -> str:
    """Returns the line with any process name redacted, and with only the server of any SMB path."""
    return _SMB_SHARE.sub(r"\1", _NAMED.sub(REDACTED, line))


def for_a_vendor(event: str, line: str | None) -> str | None:
    """Returns the line without its process name, or None if it is not a kernel line about hardware."""
    return without_process(line) if line and _OF_HARDWARE.fullmatch(event) else None
