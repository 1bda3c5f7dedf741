"""What redaction keeps and what it takes out."""

import pytest

from harbor_slurm.diagnosis.process_names import for_a_vendor
from harbor_slurm.features.export import redaction
from harbor_slurm.features.export.aliases import Aliases
from harbor_slurm.features.export.redaction import redacted
from harbor_slurm.model.case import Case
from harbor_slurm.model.records import Part
from harbor_slurm.model.speed import Speed


def test_redaction_has_decided_on_every_field_of_a_case_and_its_speed(monkeypatch):
    """One that is added and not listed would quietly change verdicts."""
    listed, only = set(), redaction.only

    def noting(record, kept, **changed):
        listed.update((type(record), name) for name in (*kept.split(), *changed))
        return only(record, kept, **changed)

    monkeypatch.setattr(redaction, "only", noting)
    speed = Speed(unit="steps/s", basis="output", baseline=2, now=1, slow=True, against="itself")
    redacted(Case(speed=speed), Aliases([]), [])
    every = {(shape, name) for shape in (Case, Speed) for name in shape.__struct_fields__}
    assert every - listed == {(Case, "output_tail"), (Case, "last_errors")}  # quoted, and never matched


def test_a_mount_keeps_its_server_and_loses_its_path():
    sources = ("tank01:/home/ana", "tank01:/home/bo", "//filer/ana", "tank02")
    parts = [Part(f"n1/mount/{source}", "mount", {"name": "/home/ana"}, "n1") for source in sources]
    aliases = Aliases([Case(parts=parts)])
    hidden = [aliases.part(part) for part in parts]
    assert [part.attrs["name"] for part in hidden] == [
        "mount 02 of tank01",
        "mount 03 of tank01",
        "mount 01 of server-01",
        "the mount of tank02",
    ]
    assert len({part.id for part in hidden}) == 4 and "ana" not in str(hidden)


@pytest.mark.parametrize("name", ["canary", "a, canary: b", "canary-15-chars"])
@pytest.mark.parametrize(
    ("event", "line"),
    [
        ("xid", "NVRM: Xid (PCI:0000:3b:00): 43, pid=4410, name={}, Ch 00000008"),
        ("amdgpu_page_fault", "amdgpu: page fault (src_id:0, for process {0} pid 41 thread {0} pid 42)"),
        ("disk_error", "EXT4-fs error (device vda1): ext4_journal_check_start:83: comm {}: Detected aborted journal"),
        ("memory_error", "Memory failure: 0x4c21a0: Sending SIGBUS to {}:4121 due to hardware memory corruption"),
        ("lockup", "watchdog: BUG: soft lockup - CPU#12 stuck for 23s! [{}:4121]"),
        ("lockup", "INFO: task {}:4121 blocked for more than 120 seconds."),
        ("server_lost", "beegfs: {}(4121): Messaging (RPC): Communication error"),
        ("driver_mismatch", "NVRM: API mismatch: the client '{}' (pid 4410)"),
    ],
)
def test_only_the_name_leaves_a_kernel_line(event, line, name):
    assert for_a_vendor(f"kernel.{event}", line.format(name)) == line.format("(redacted)")


@pytest.mark.parametrize("event", ["kernel.oom_kill", "kernel.segfault", "kernel.unplaced", "job.exception"])
def test_a_line_that_is_not_known_to_be_about_hardware_stays_out(event):
    assert for_a_vendor(event, "canary") is None
