"""What a node learns of its devices."""

from harbor_slurm.agent.inventory import Device


def test_one_high_reading_does_not_become_a_devices_best():
    device, bests = Device("gpu"), []
    for links in (12, 19, 12, 19, 18, 18):
        device.learn("nvlink.active", links)
        bests.append(device.best["nvlink.active"])
    assert bests == [12, 12, 12, 12, 18, 18]
