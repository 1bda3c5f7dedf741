"""Why a job's output file could not be created."""

from harbor_slurm.agent.output import unwritable


def test_why_a_file_cannot_be_created(tmp_path):
    (tmp_path / "file").touch()
    reasons = [unwritable.why(f"{tmp_path}/{name}", str(tmp_path)) for name in ("no/a", "file/a", ".", "a")]
    assert [reason and (reason.why.replace(str(tmp_path), ""), reason.own) for reason in reasons] == [
        ("the folder /no does not exist", True),
        ("/file is not a folder", True),
        ("it is a folder", True),
        None,
    ]
    assert not unwritable.why(f"{tmp_path}/gone/a", f"{tmp_path}/gone").own  # as when its mount is
