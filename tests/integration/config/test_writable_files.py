"""Root trusts the settings only if nobody else can write them."""

import os

import pytest

from harbor_slurm import config
from harbor_slurm.util.errors import BadInput

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the rule is root's")


def test_root_refuses_what_others_can_write(tmp_path):
    path = tmp_path / "harbor.yaml"
    path.write_text("")
    for step, mode in ((path, 0o666), (path.parent, 0o777)):
        step.chmod(mode)
        with pytest.raises(BadInput, match=f"can write to {step}\\."):
            config.load(str(path))
        step.chmod(0o755)
    path.parent.chmod(0o1777)
    assert config.load(str(path)) == config.Settings()
    os.chown(path, 61001, -1)
    with pytest.raises(BadInput, match="refused"):
        config.load(str(path))


def test_a_path_that_begins_with_two_slashes(tmp_path):
    (tmp_path / "harbor.yaml").write_text("spool_mib: 7")
    assert config.load(f"/{tmp_path}/harbor.yaml").spool_mib == 7
