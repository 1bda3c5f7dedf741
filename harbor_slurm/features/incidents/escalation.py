"""Chooses the next, stronger fix for a fault that has come back."""

from harbor_slurm.model.diagnosis import Finding

_VENDOR = "Send {node} to its vendor, with the evidence: harbor export --node {node} -o {node}.zip"
_SLOT = "The fault stayed with the slot when {device} was replaced. Replace the slot's {around} on {node}."
_BY_LAYER = {  # what lies around the part, then the steps
    "gpu": ("riser, power lead and cooling, or the baseboard", ["Replace {device} on {node}."]),
    "driver": ("riser, or the baseboard", ["Reinstall the driver and firmware on {node}.", "Replace {device}."]),
    "pcie": ("riser, retimer or cable", ["Replace the riser or cable of {device} on {node}.", "Replace {device}."]),
    "nvlink": ("baseboard", ["Power-cycle {node} and reseat its GPU tray.", "Replace the GPU baseboard of {node}."]),
    "network": (
        "cable, transceivers and switch port",
        ["Replace the cable and both transceivers of {device}.", "Use another switch port, or replace {device}."],
    ),
    "storage": ("backplane or cable", ["Replace {device} on {node}, or the path that serves it."]),
    "platform": ("connector or distribution board", ["Replace {device} on {node}."]),
    "host": ("board", ["Run the vendor's offline diagnostics on {node}, and replace the part that they name."]),
}


def stronger_fix(finding: Finding, failed_repairs: int, slot_failures: int, followed_the_part: bool = False) -> str:
    """Returns the fix to advise after so many repairs failed, and after so many new parts failed in the same slot."""
    if not finding.node:
        return f"{finding.fix} It has come back, so raise it with the vendor of {finding.device or finding.part}."
    around, steps = _BY_LAYER.get(finding.layer, ("board", []))
    if followed_the_part:
        words = "The fault followed {device} to {node}. Replace {device}."
    elif slot_failures:
        words = _SLOT if slot_failures == 1 else _VENDOR
    elif failed_repairs:
        words = steps[failed_repairs - 1] if failed_repairs <= len(steps) else _VENDOR
    else:
        return finding.fix
    return words.format(node=finding.node, device=finding.device or "the part", around=around)
