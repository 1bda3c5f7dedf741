"""A machine's fault is a job's cause only where the files' times can show it, and drains only while it stands."""

import pytest

from tests.support.exam import explained

XID = "NVRM: Xid (PCI:0000:9d:00): 79, pid=1, name=python, GPU has fallen off the bus."
LAUNCH_FAILURE, KEY_ERROR = "RuntimeError: CUDA error: unspecified launch failure", "KeyError: 'x'"


@pytest.fixture
def explain(tmp_path):
    def explain(kernel, job=None):
        (tmp_path / "k.log").write_text(kernel + "\n")
        if job:
            (tmp_path / "j.out").write_text(job + "\n")
        return explained(tmp_path)

    return explain


def job(error, zone=""):
    lines = ("13:00", "step 109 loss 1.2"), ("14:00", "step 110 loss 1.1"), ("14:08", error)
    lines += (("14:09", "srun: error: gpu07: task 0: Exited with exit code 1"),)
    return "\n".join(f"2026-03-11T02:{clock}{zone} {text}" for clock, text in lines)


def outline_of(diagnosis):
    return diagnosis["verdict"], [
        finding["signature"] for finding in ([diagnosis["cause"]] if diagnosis["cause"] else diagnosis["suspects"][:1])
    ]


@pytest.mark.parametrize("when", ["2026-03-10T19:14:07-0700", "2026-03-11T07:44:07+05:30", "2026-03-11T11:14:07+09:00"])
def test_stated_zones_are_applied(explain, when):
    diagnosis = explain(f"{when} gpu07 kernel: {XID}", job(LAUNCH_FAILURE, "Z"))
    assert (*outline_of(diagnosis), diagnosis["cause"]["at"]) == (
        "asserted",
        ["gpu-off-the-bus"],
        "2026-03-11T02:14:07Z",
    )


def test_the_same_clock_time_in_another_stated_zone_is_another_time(explain):
    diagnosis = explain(f"2026-03-11T02:14:07+0900 gpu07 kernel: {XID}", job(KEY_ERROR, "Z"))
    assert outline_of(diagnosis) == ("asserted", ["exception"])


@pytest.mark.parametrize("error", [LAUNCH_FAILURE, KEY_ERROR])
@pytest.mark.parametrize("zone", ["Z", ""])
@pytest.mark.parametrize("when", ["Mar 10 19:14:07", "Mar 11 11:14:07"])
def test_a_fault_whole_hours_away_in_an_unknown_zone_is_neither_asserted_nor_ruled_out(explain, when, zone, error):
    diagnosis = explain(f"{when} gpu07 kernel: {XID}", job(error, zone))
    assert diagnosis["verdict"] == "unconfirmed" and "gpu-off-the-bus" in [
        suspect["signature"] for suspect in diagnosis["suspects"]
    ]
    assert any("time zone" in gap["reason"] for gap in diagnosis["gaps"])


def test_a_fault_that_is_at_the_failure_in_no_zone_is_ruled_out(explain):
    assert outline_of(explain(f"Mar 10 19:35:00 gpu07 kernel: {XID}", job(KEY_ERROR))) == ("asserted", ["exception"])


@pytest.mark.parametrize(
    ("when", "verdict", "is_a_suspect"),
    [
        ("2026-03-11T02:14:07", "asserted", False),
        ("2026-03-12T05:40:00", "unconfirmed", True),
        ("2026-05-11T11:14:07", "unconfirmed", False),
    ],
)
def test_a_fault_long_after_the_last_dated_line_is_not_asserted(explain, when, verdict, is_a_suspect):
    diagnosis = explain(f"{when} gpu07 kernel: {XID}", f"2026-03-11 02:14:00 step 110 loss 1.1\n{LAUNCH_FAILURE}")
    suspects = [suspect["signature"] for suspect in diagnosis["suspects"]]
    assert (diagnosis["verdict"], "gpu-off-the-bus" in suspects) == (verdict, is_a_suspect)


@pytest.mark.parametrize("output", [None, job(KEY_ERROR)], ids=["alone", "beside a job"])
@pytest.mark.parametrize(
    "kernel",
    [
        f"Mar  9 08:30:00 gpu07 kernel: {XID}\nMar  9 09:00:00 gpu07 kernel: Linux version 6.1.0",
        f"[ 9000.000001] {XID}\n[   12.000001] eth0: up",
    ],
    ids=["a boot line", "a lower uptime"],
)
def test_a_fault_from_before_the_last_boot_drains_nothing(explain, kernel, output):
    diagnosis = explain(kernel, output)
    [fault] = [
        finding for finding in (diagnosis["cause"], *diagnosis["also"]) if finding["signature"] == "gpu-off-the-bus"
    ]
    assert not fault["drain"] and fault["summary"].endswith("before a later reboot or reset")


def test_a_boot_in_another_file_counts_too(explain, tmp_path):
    (tmp_path / "later.log").write_text("Mar  9 09:00:00 gpu07 kernel: Linux version 6.1.0\n")
    assert not explain(f"Mar  9 08:30:00 gpu07 kernel: {XID}")["cause"]["drain"]


def test_a_doubt_about_a_gpu_leads_over_a_programs_error_of_days_before(explain):
    line = "Mar {} 08:30:00 gpu07 kernel: NVRM: Xid (PCI:0000:{}:00): {}"
    diagnosis = explain(
        line.format(11, "3b", "31, MMU Fault") + "\n" + line.format(19, "9d", "94, Contained: SM (0x1)")
    )
    assert (diagnosis["verdict"], diagnosis["suspects"][0]["pci"]) == ("unconfirmed", "0000:9d:00.0")


def test_a_log_with_the_newest_line_first(explain):
    assert explain(f"Mar  9 09:30:00 gpu07 kernel: {XID}\nMar  9 09:00:00 gpu07 kernel: Linux version 6.1.0")["cause"][
        "drain"
    ]


def test_a_gpu_whose_driver_asks_for_no_more_action_drains_nothing(explain):
    line = "Mar  9 0{}:30:00 gpu07 kernel: NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from {} to {}"
    none, reset = "0x0 (None)", "0x1 (GPU Reset Required)"
    assert explain(line.format(7, none, reset))["cause"]["drain"]
    assert not explain(line.format(7, none, reset) + "\n" + line.format(8, reset, none))["cause"]["drain"]
