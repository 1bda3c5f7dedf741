"""`harbor init` with Slurm's programs, systemd and pip."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from harbor_slurm.features.doctor.host_checks import units
from harbor_slurm.features.install import account
from tests.conftest import CHECKOUT
from tests.support.install import SERVER

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="without root, the caller is the server's user")


def test_an_edited_file_is_never_overwritten(node):
    hook = node.etc / "hooks/epilog"
    edited, settings = hook.read_text() + "# ours\n", node.config.read_text()
    hook.write_text(edited)
    printed = node.harbor("init", "--dir", node.etc, "--server", "http://head:1", "--only", "n1").stdout
    assert (hook.read_text(), node.config.read_text()) == (edited, settings)
    assert "only_nodes=n1" in (node.etc / "hooks/epilog.new").read_text()
    assert "only_nodes=n1" in (node.etc / "hooks/prolog").read_text()
    assert "set this there yourself:  server: http://head:1" in printed


def test_the_sites_flags_are_kept_and_includes_are_followed(etc):
    (etc.slurm_conf.parent / "test.conf").write_bytes(b"# caf\xe9\r\nPrologFlags=X11,\\\r\nalloc\r\nEpilog=/site/e\r\n")
    etc.slurm_conf.write_text("ClusterName=test\nInclude %c.conf\nHealthCheckInterval=60\n#Prolog=/gone\n")
    for _ in range(2):
        etc.init()
        lines = (etc.dir / "slurm.conf").read_text()
        assert "PrologFlags=X11,alloc,DeferBatch\nHealthCheckInterval=60\n" in lines
        assert "site_scripts=(/site/e)" in (etc.dir / "hooks/epilog").read_text()
        assert "site_scripts=" not in (etc.dir / "hooks/prolog").read_text()
        etc.slurm_conf.write_text(lines)  # pasted in place of the site's own


def test_slurms_own_folder_is_refused(node):
    assert "Slurm's own slurm.conf" in node.harbor("init", "--dir", node.slurm_conf.parent, status=2).stderr
    assert node.slurm_conf.read_text() == "ClusterName=test\n"


def test_installed_from_git_it_works_outside_the_checkout(tmp_path):
    source, target = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        CHECKOUT, source, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "tests")
    )
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        subprocess.run([*git, *words], check=True)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--target", target]
    subprocess.run([*pip, f"git+file://{source}"], check=True)
    shutil.rmtree(source)

    def harbor(*words):
        environment = {"PYTHONPATH": str(target), "SLURM_CONF": "/dev/null"}
        return subprocess.check_output([target / "bin/harbor", *words], env=environment, cwd=tmp_path, text=True)

    harbor("init", "--dir", tmp_path / "etc")
    assert str(target) in (tmp_path / "etc/hooks/prolog").read_text()
    (tmp_path / "n1.dmesg").write_text("[812.1] NVRM: Xid (PCI:0000:4a:00): 79, GPU has fallen off the bus.\n")
    assert "ASSERTED  A GPU that fell off the bus" in harbor("explain", "n1.dmesg")


def test_a_health_check_that_was_off_stays_off(etc):
    etc.slurm_conf.write_text("HealthCheckProgram=/usr/sbin/nhc\n")
    etc.init()
    assert "HealthCheckInterval=0\n" in (etc.dir / "slurm.conf").read_text()


@as_root
@pytest.mark.parametrize("one_machine_first", [False, True])
def test_a_new_server_gets_a_user_of_its_own(etc, open_to_all, one_machine_first):
    if one_machine_first:
        etc.init()
        assert etc.settings().server_user == "root"
    assert f"systemd-sysusers {etc.dir}/sysusers.conf && " in etc.init(SERVER)
    assert etc.settings().server_user == account.uid() != 0 and "\nUser=harbor-slurm\n" in etc.unit.read_text()
    assert (etc.dir / "sysusers.conf").read_text().startswith(f"u harbor-slurm {account.uid()} ")
    assert "wrote" not in etc.init()


@as_root
def test_a_server_that_could_not_reach_harbor_is_left_to_root_and_stays_there(etc, monkeypatch):
    assert re.search("the server runs as root, since /.* is closed to other users", etc.init(SERVER))
    before = etc.config.read_text(), etc.unit.read_text()
    monkeypatch.setattr(account, "first_closed", lambda _: None)
    etc.init()  # as after an upgrade
    assert (etc.config.read_text(), etc.unit.read_text()) == before and "User=" not in before[1]


@as_root
@pytest.mark.parametrize(
    ("setting", "added", "dropped"),
    [
        ('state_dir: "/srv/100% $x"', 'ReadWritePaths="-/srv/100%% $x/store"', "StateDirectory"),
        ("listen: 0.0.0.0:443", "AmbientCapabilities=CAP_NET_BIND_SERVICE", "CapabilityBoundingSet=\n"),
        ("mail: {sendmail: /usr/sbin/sendmail}", "ProtectSystem=full", "NoNewPrivileges"),
    ],
)
def test_the_sandbox_follows_the_settings_and_the_doctor_says_when_it_lags(etc, open_to_all, setting, added, dropped):
    etc.init(SERVER)
    assert dropped in etc.unit.read_text() and not list(units.fit(etc.dir, etc.settings()))
    etc.add(setting)
    assert [check.status for check in units.fit(etc.dir, etc.settings())] == ["warning"]
    etc.init()
    assert added in etc.unit.read_text() and dropped not in etc.unit.read_text()
    assert not list(units.fit(etc.dir, etc.settings())) and not complaints_of_systemd(etc.unit)


def analyze(*words):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    return subprocess.run(["systemd-analyze", *words], capture_output=True, text=True, check=False)


def complaints_of_systemd(*paths):
    done = analyze("verify", *paths)
    return done.stderr if done.returncode or "harbor-" in done.stderr else ""


def test_systemd_takes_the_units_and_rates_the_servers(etc, open_to_all):
    etc.init(SERVER)
    every = sorted(etc.unit.parent.iterdir())
    assert not complaints_of_systemd(*every) and etc.dir / "systemd/harbor-summary.timer" in every
    assert "summary --mail\n" in (etc.dir / "systemd/harbor-summary.service").read_text()
    rating = analyze("security", "--offline=true", "--threshold=20", etc.unit)
    assert rating.returncode == 0, rating.stdout + rating.stderr


def test_a_hook_whose_module_has_moved_in_an_upgrade_still_lets_the_job_start(etc, tmp_path):
    (script := tmp_path / "site-prolog").write_text(f"#!/bin/sh\n: >{tmp_path}/ran\n")
    script.chmod(0o755)
    etc.slurm_conf.write_text(f"Prolog={script}\n")
    etc.init()
    etc.add(f"state_dir: {tmp_path}/state")
    hook = etc.dir / "hooks/prolog"
    hook.write_text(hook.read_text().replace("from harbor_slurm.", "from harbor_slurm.gone."))
    done = subprocess.run([hook], env={"SLURM_JOB_ID": "1"}, capture_output=True, timeout=30)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert (tmp_path / "ran").exists() and not (tmp_path / "state").exists()
