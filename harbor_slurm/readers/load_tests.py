"""The verdicts of gpu-burn and nccl-tests. Both can exit 0 with a fault, so only their output tells."""

import re

from harbor_slurm.evidence import places
from harbor_slurm.readers.devices import Device


def read_gpu_burn(text: str) -> list[Device]:
    verdicts = re.findall(r"^\s*GPU ([0-9]{1,4}): (OK|FAULTY)$", text.partition("Tested ")[2], re.M)
    return [
        Device(
            f"gpu/{index}",
            "gpu",
            "gpu-burn",
            {"index": int(index), "test": "gpu-burn"},
            {"test.failed": int(word != "OK")},
        )
        for index, word in verdicts
    ]


def read_nccl_tests(text: str) -> list[Device]:
    verdicts = re.findall(r"# Out of bounds values *: \d+ (OK|FAILED)", text)
    return (
        [Device(places.NODE, "node", "nccl-tests", {}, {"test.wrong_results": int("FAILED" in verdicts)})]
        if verdicts
        else []
    )
