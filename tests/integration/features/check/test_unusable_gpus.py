"""`harbor check` and the hooks on a node whose GPUs no job can use, and on healthy ones that look like it."""

import pytest

from tests.support.local_check import LocalCheck
from tests.support.site import outline
from tests.support.slurm_files import FILES, WITH_GRES

VGA = "0x030000"


def cards(count, driver, pci_class=VGA, error=9):
    def arrange(machine):
        del machine.gpus[count:]
        machine.errors["nvmlInitWithFlags"] = error
        for gpu in machine.gpus:
            gpu.driver, gpu.pci_class = driver, pci_class

    return arrange


def split(machine):
    for gpu in machine.gpus:
        gpu.mig = [f"MIG-{gpu.minor}-{number}" for number in range(7)]


@pytest.mark.parametrize(
    ("arrange", "conf", "gres_conf", "hardware"),
    [
        (cards(8, "", "0x030200"), None, None, "faulty"),
        (cards(8, ""), None, None, "faulty"),
        (cards(1, ""), "NodeName=n1 Gres=gpu", "AutoDetect=nvml", "faulty"),
        (split, WITH_GRES.replace(":8", ":1g.10gb:57"), None, "faulty"),
        (split, WITH_GRES.replace(":8", ":1g.10gb:56"), None, None),
        (cards(1, ""), None, None, None),
        (cards(1, "nouveau", error=12), None, None, None),
        (cards(8, "vfio-pci", "0x030200"), WITH_GRES, None, None),
        (cards(8, "nvidia", "0x030200", error=12), WITH_GRES, None, None),
        (cards(8, "", "0x030200"), "GresTypes=gpu\nNodeName=n1 CPUs=4", FILES, None),
        (cards(0, "", error=12), "NodeName=DEFAULT Gres=gpu:4\nNodeName=n2", FILES, None),
        (cards(0, "", error=12), "NodeName=DEFAULT Gres=gpu:4\nNodeName=n1", FILES, "faulty"),
        (cards(0, "", error=12), WITH_GRES, "AutoDetect=rsmi", None),
        (cards(1, ""), WITH_GRES, "Name=gpu File=/dev/dri/renderD[128-135]", None),
        (lambda machine: vars(machine.gpus[7]).update(driver="vfio-pci", lost="uncounted"), WITH_GRES, None, None),
    ],
)
def test_a_check_with_no_history(tmp_path, arrange, conf, gres_conf, hardware):
    check = LocalCheck(tmp_path, conf, gres_conf)
    arrange(check.machine)
    diagnosis = check.run("--json").json
    assert (diagnosis["hardware"] if diagnosis["cause"] or diagnosis["suspects"] else None) == hardware


def test_hooks_alone_see_it(node):
    node.machine.lose_the_driver()
    node.begin()
    assert outline(node.finish()) == "FAILED asserted faulty driver-not-loaded n1"


def test_the_command_exits_1(node):
    node.machine.lose_the_driver()
    assert outline(node.check(1)) == "asserted faulty driver-not-loaded n1"
    node.machine.uptime = 30
    node.machine.save()
    assert outline(node.check(0)) == "unconfirmed unobserved driver-not-loaded-yet n1"
