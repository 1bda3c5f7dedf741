import shutil
import subprocess
import sys

import pytest

from tests.conftest import CHECKOUT


def test_an_edited_file_is_never_overwritten(node):
    hook = node.etc / "hooks/epilog"
    edited, settings = hook.read_text() + "# ours\n", node.config.read_text()
    hook.write_text(edited)
    said = node.harbor("init", "--dir", node.etc, "--server", "http://head:1", "--only", "n1").stdout
    assert (hook.read_text(), node.config.read_text()) == (edited, settings)
    assert "only_nodes=n1" in (node.etc / "hooks/epilog.new").read_text()
    assert "only_nodes=n1" in (node.etc / "hooks/prolog").read_text()
    assert "set this there yourself:  server: http://head:1" in said


def test_the_sites_flags_are_kept_and_includes_are_followed(node):
    (node.slurm_conf.parent / "test.conf").write_bytes(
        b"# caf\xe9\r\nPrologFlags=X11,\\\r\nalloc\r\nEpilog=/site/e\r\n"
    )
    node.slurm_conf.write_text("ClusterName=test\nInclude %c.conf\nHealthCheckInterval=60\n#Prolog=/gone\n")
    for _ in range(2):
        node.harbor("init", "--dir", node.etc)
        lines = (node.etc / "slurm.conf").read_text()
        assert "PrologFlags=X11,alloc,DeferBatch\nHealthCheckInterval=60\n" in lines
        assert "site_scripts=(/site/e)" in (node.etc / "hooks/epilog").read_text()
        assert "site_scripts=" not in (node.etc / "hooks/prolog").read_text()
        node.slurm_conf.write_text(lines)  # pasted in place of the site's own


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--server", "head:8742"], "--server: 'head:8742' should look like"),
        (["--server", "http://head:99999"], "not a host with a port"),
        (["--slurm-conf", "/nonexistent"], "/nonexistent: No such file"),
        (["--only", "n[1-"], "not a hostlist"),
        (["--dir", "a b"], "without spaces"),
        (["--dir", "/dev/null/x"], "cannot write"),
    ],
)
def test_bad_options(node, options, message):
    assert message in node.harbor("init", "--dir", node.etc, *options, status=2).stderr


def test_slurms_own_folder_is_refused(node):
    assert "Slurm's own slurm.conf" in node.harbor("init", "--dir", node.slurm_conf.parent, status=2).stderr
    assert node.slurm_conf.read_text() == "ClusterName=test\n"


def test_installed_from_git_it_works_outside_the_checkout(tmp_path):
    source, target = tmp_path / "source", tmp_path / "site"
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__"))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        subprocess.run([*git, *words], check=True)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target]
    subprocess.run([*pip, f"git+file://{source}"], check=True)
    shutil.rmtree(source)

    def harbor(*words):
        environment = {"PYTHONPATH": str(target), "SLURM_CONF": "/dev/null"}
        return subprocess.check_output([target / "bin/harbor", *words], env=environment, cwd=tmp_path, text=True)

    harbor("init", "--dir", tmp_path / "etc")
    assert str(target) in (tmp_path / "etc/hooks/prolog").read_text()
    (tmp_path / "n1.dmesg").write_text("[812.1] NVRM: Xid (PCI:0000:4a:00): 79, GPU has fallen off the bus.\n")
    assert "ASSERTED  A GPU that fell off the bus" in harbor("explain", "n1.dmesg")


def test_a_health_check_that_was_off_stays_off(node):
    node.slurm_conf.write_text("HealthCheckProgram=/usr/sbin/nhc\n")
    node.harbor("init", "--dir", node.etc)
    assert "HealthCheckInterval=0\n" in (node.etc / "slurm.conf").read_text()


def test_systemd_takes_the_units_and_the_timer(node):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    units = sorted((node.etc / "systemd").iterdir())
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "harbor-" not in done.stderr, done.stderr
    assert "summary --mail\n" in (node.etc / "systemd/harbor-summary.service").read_text()
    assert node.etc / "systemd/harbor-summary.timer" in units
