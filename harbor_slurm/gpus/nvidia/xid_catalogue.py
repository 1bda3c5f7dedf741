"""What each of NVIDIA's Xids is, and what NVIDIA says to do about it.

Codes, masks and actions are those of NVIDIA's Xid catalogue of October 2025. Codes from 173 on are named in driver
595's nverror.h, and have no action yet. The kinds are Harbor's own: signatures choose Xids by them.
"""

from collections.abc import Sequence
from typing import NamedTuple

IGNORE, RESTART_PROGRAM, RESET, REBOOT = "ignore", "restart-program", "reset-gpu", "reboot"
RESTART_VM, CHECK_CABLES, CHECK_UVM, UPDATE = "restart-vm", "check-cables", "check-uvm", "update-driver"
SUPPORT, FOLLOW_154, DRAIN_AND_RESET, NONE_GIVEN = "contact-support", "follow-xid-154", "drain-and-reset", "none-given"


class Xid(NamedTuple):
    """What one code means. Signatures can choose by each of these fields."""

    action: str
    kind: str
    meaning: str


UNKNOWN = Xid(NONE_GIVEN, "unplaced", "a code that is not in NVIDIA's catalogue")
NVLINK_5 = range(144, 151)
_RETIRED = (  # the catalogue's "unused": only GPUs older than Ampere log them
    *range(1, 8), 9, 10, 12, *range(15, 25), *range(26, 31), *range(33, 37), 42, 47, *range(49, 54), *range(55, 60), 65,
    73, 81, 87, 90, 91, *range(111, 119), *range(122, 126), 138,
)  # fmt: skip
_ROWS: list[tuple[Sequence[int], str, str, str]] = [
    (_RETIRED, SUPPORT, "unplaced", "a code of older GPUs"),
    ((8,), RESTART_PROGRAM, "stalled", "a channel made no progress"),
    ((11, 25), RESTART_PROGRAM, "application", "an invalid stream of commands"),
    ((13,), RESTART_PROGRAM, "application", "an exception in a kernel"),
    ((14,), IGNORE, "notice", "a test of the driver's error handling"),
    ((31,), RESTART_PROGRAM, "application", "an illegal address"),
    ((32, 80), RESTART_PROGRAM, "engine", "a corrupt stream of commands"),
    ((37, 38, 44, 66, 67), IGNORE, "notice", "an error in the firmware that switches contexts"),
    ((39, 40, 41, 70, 71, 72, 75, 76, 77, 85, *range(126, 136)), RESTART_PROGRAM, "engine", "a copy engine's error"),
    ((43,), IGNORE, "application", "a channel stopped after a software fault"),
    ((45,), IGNORE, "follow-on", "clean-up after a process that was ended"),
    ((46,), RESET, "firmware", "a timeout of the GPU"),
    ((48, 171, 172), RESET, "ecc", "an uncorrectable memory error"),
    ((54,), CHECK_CABLES, "power", "no auxiliary power"),
    ((60, 68, 82, 83, 84, 86, 88, 89, *range(96, 106), 139), RESTART_PROGRAM, "engine", "a media engine's error"),
    ((61,), SUPPORT, "engine", "a breakpoint in the power microcontroller"),
    ((62,), RESET, "firmware", "a halt of the power microcontroller"),
    ((63,), IGNORE, "notice", "a memory row was marked for repair"),
    ((64,), RESET, "remap-failed", "a memory row could not be repaired"),
    ((69,), RESTART_PROGRAM, "application", "an illegal graphics command"),
    ((74,), SUPPORT, "nvlink-error", "an NVLink error"),
    ((78,), UPDATE, "unplaced", "a virtual GPU could not start"),
    ((79,), REBOOT, "off-the-bus", "the GPU fell off the bus"),
    ((92,), IGNORE, "corrected-ecc", "many corrected memory errors"),
    ((93,), IGNORE, "notice", "the InfoROM has been written too often"),
    ((94,), RESTART_PROGRAM, "contained", "an error that was contained in one program"),
    ((95,), RESET, "ecc", "a memory error that could not be contained"),
    ((106, 107), IGNORE, "notice", "a test message from the BMC"),
    ((108, 137), IGNORE, "peer-refused", "an illegal access between GPUs"),
    ((109,), RESET, "switch-timeout", "a context switch timed out"),
    ((110,), RESET, "firmware", "a security fault"),
    ((119,), RESET, "firmware", "the GSP firmware stopped answering"),
    ((120,), RESET, "firmware", "the GSP firmware crashed"),
    ((121,), IGNORE, "notice", "an error on the link to the Grace processor"),
    ((136,), RESET, "nvlink-fatal", "an NVLink could not be trained"),
    ((140,), RESET, "ecc", "a memory error that the firmware could not handle"),
    ((141,), IGNORE, "notice", "an error in CUDA's fast path"),
    ((142,), SUPPORT, "engine", "a media engine's error"),
    ((143,), RESET, "firmware", "the GPU failed to initialize"),
    (NVLINK_5, FOLLOW_154, "nvlink-error", "an NVLink error"),
    ((151,), RESTART_VM, "unplaced", "a failed change of encryption keys"),
    ((152, 153), IGNORE, "notice", "an error of the deep learning accelerator"),
    ((154,), FOLLOW_154, "unplaced", "the driver changed its advice on recovery"),
    ((155,), RESET, "nvlink-stopped", "software took an NVLink down"),
    ((156,), RESET, "firmware", "a faulty resource was retired"),
    ((157,), IGNORE, "not-retired", "a faulty resource could not be retired"),
    ((158,), RESET, "firmware", "a fatal timeout of the GPU"),
    ((159,), CHECK_UVM, "unplaced", "an error on the link to the processor, which often follows one of unified memory"),
    ((160,), IGNORE, "notice", "a memory channel was marked for repair"),
    ((161,), IGNORE, "not-retired", "a memory channel could not be repaired"),
    ((162, 163, 164, 165), NONE_GIVEN, "notice", "a change in the state of power smoothing"),
    ((166, 170), NONE_GIVEN, "unplaced", "an error of an encrypted NVLink"),
    ((167,), NONE_GIVEN, "unplaced", "a fatal PCIe timeout"),
    ((168,), NONE_GIVEN, "unplaced", "errors in protected memory, which reduce its capacity"),
    ((169,), NONE_GIVEN, "unplaced", "a halt of the security microcontroller"),
    ((173,), NONE_GIVEN, "unplaced", "a failure of the link to the Grace processor"),
    ((174,), NONE_GIVEN, "unplaced", "a process was killed by a channel's reset"),
    ((175,), NONE_GIVEN, "unplaced", "an error of the memory subsystem"),
    ((176,), NONE_GIVEN, "unplaced", "a fault of correctable PCIe errors"),
]
XIDS = {code: Xid(*row) for codes, *row in _ROWS for code in codes}
OF_NO_HARM = ("notice", "follow-on", "corrected-ecc", "not-retired", "nvlink-poison")  # kinds that end no program
WEAR = (48, 62, 63, 74, 79, 92, 94, 95, 119, 120, 121, 140, 143)  # when they keep returning, a failure often follows

# The driver's advice: in Xid 154, in NVML's field 230, and by name in nvidia-smi.
RECOVERY = {
    0: Xid(IGNORE, "follow-on", "no recovery is needed any more"),
    1: Xid(RESET, "reset", "the GPU must be reset"),
    2: Xid(REBOOT, "reboot", "the node must be rebooted"),
    3: Xid(IGNORE, "recovery-advised", "traffic between GPUs must stop for a moment"),
    4: Xid(DRAIN_AND_RESET, "drain-and-reset", "the GPU must be reset once its work has ended"),
    5: Xid(IGNORE, "recovery-advised", "the IMEX domain must be recovered"),
    6: Xid(RESET, "reset", "the GPU's bus must be reset"),
    7: Xid(REBOOT, "reboot", "the system must be rebooted"),
}

FATAL = Xid(RESET, "nvlink-fatal", "a fatal NVLink error")
SURVIVED = Xid(IGNORE, "notice", "an NVLink error that is not fatal")
CRASH = Xid(FOLLOW_154, "nvlink-error", "an NVLink error that ends the program")
POISON = Xid(IGNORE, "nvlink-poison", "an NVLink error that marks the data in transit as bad")
SECONDARY = Xid(SUPPORT, "nvlink-error", "an NVLink error that usually follows another")
TAKEN_DOWN = Xid(IGNORE, "nvlink-host", "an NVLink went down because of software or the host")

# Xids 144 to 148: by the start of the unit's name, the bits of the error status. Others are as grave as the line says.
NVLINK_5_STATUS: dict[str, dict[Xid, int]] = {
    "SAW_MVB": {FATAL: 0x12, POISON: 0x9, SURVIVED: 0x24},
    "RLW_CTRL": {SURVIVED: 0x80000000},
    "RLW_REMAP": {FATAL: 0xC0, CRASH: 0x3F, SURVIVED: 0x80000300},
    "RLW_RSPCOL": {FATAL: 0x2, SURVIVED: 0x80000001},
    "RLW_RXPIPE": {SURVIVED: 0x8000000F},
    "RLW_SRC_TRACK": {FATAL: 0x31, CRASH: 0xC, SURVIVED: 0x80000002},
    "RLW_TAGSTATE": {FATAL: 0x120002, SURVIVED: 0x80010001},
    "TLW": {FATAL: 0x4, POISON: 0x2, SURVIVED: 0x80000001},
    "TREX": {SURVIVED: 0x80000001},
    "NVLPW": {SURVIVED: 0x80000000},
}
# Xid 149: why a link went down, in bits 25 to 20 of the first word. All of its other rows go by the line's severity.
LINK_DOWN_BY_SOFTWARE = (0x26, 0x28)

# Xid 74: by register, from the first.
_IGNORABLE = {0: 1 << 0 | 1 << 23 | 1 << 30, 4: 1 << 20 | 1 << 23 | 1 << 26 | 1 << 29}
_SECONDARY = {0: 1 << 1 | 1 << 20, 3: 1 << 16 | 1 << 17}


def of_nvlink_5(severity: str, unit: str = "", info: int = 0, status: int = 0) -> Xid:
    """Classifies an Xid from 144 to 150 by the unit and the registers in its line."""
    if unit.startswith("NETIR_LINK") and info >> 20 & 0x3F in LINK_DOWN_BY_SOFTWARE:
        return TAKEN_DOWN
    rows = next((rows for name, rows in NVLINK_5_STATUS.items() if unit.startswith(name)), {})
    return FATAL if severity == "Fatal" else next((xid for xid, bits in rows.items() if status & bits), SURVIVED)


def of_xid_74(severity: str, registers: Sequence[int] = ()) -> Xid:
    """Classifies an Xid 74 by its registers."""
    left = [value & ~_IGNORABLE.get(index, 0) for index, value in enumerate(registers)]
    if any(registers) and not any(left):
        return SURVIVED
    if registers and not any(value & ~_SECONDARY.get(index, 0) for index, value in enumerate(left)):
        return SECONDARY
    return {"Fatal": FATAL, "Nonfatal": SURVIVED}.get(severity, XIDS[74])
