"""Thinning readings as they come in, and telling which changes are alarms."""

from harbor_slurm.agent.segment import Segment


def test_thinning_keeps_each_change_with_the_row_before_it():
    segment = Segment()
    for second in range(0, 600, 2):
        values = {"ecc.uncorrectable": int(second == 100), "gpu.power": 90 if second > 410 else 500 + second / 10}
        segment.add_row("gpu", "nvml", (1000 + second, values), False)
    ((table,), _, _) = segment.contents()
    times = [time - 1000 for time, _ in table.rows]
    assert {0, 98, 100, 102, 410, 412, 598} <= set(times) and len(times) < 20


def test_a_port_that_is_up_is_no_alarm_and_one_that_drops_is():
    segment = Segment()
    alarms = [segment.add_row("nic", "rdma", (time, {"ib.up": up}), False) for time, up in enumerate((1, 1, 0))]
    assert alarms == [[], [], ["ib.up"]]
