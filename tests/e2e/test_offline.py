"""The archive and the .deb, built for the system's Python alone, and installed in a root with no route out."""

import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from harbor_slurm import __version__
from tests.conftest import CHECKOUT
from tests.support import manual, strace

pytestmark = [pytest.mark.real_peer, pytest.mark.xdist_group("offline")]
INSTALL = f"/tmp/harbor-slurm-{__version__}-offline/install"
SITE_CONF = "ClusterName=lab\nProlog=/etc/slurm/prolog\n"


def by_the_manual(heading):
    (script,) = manual.scripts("offline", heading)
    return f'sudo() {{ "$@"; }}; cd /tmp\n{script}'


class Root:
    def __init__(self, folder):
        self.folder = folder
        self.run("true")

    def __truediv__(self, path):
        return self.folder / path.lstrip("/")

    def run(self, script, status=0, under=()):
        command = [*under, CHECKOUT / "tests/support/throwaway-root.sh", "/", self.folder, "bash", "-ec", script]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def traced(self, script):
        """The script's output, and each internet address that it or a child tried."""
        log = self.folder.with_suffix(".strace")
        output = self.run(script, under=[*strace.CONNECTIONS, "-o", log])
        return output, strace.addresses(log.read_text())

    def completes(self, folder, *words):
        """What bash offers for the last word."""
        return self.run(
            f"""source {folder}/bash-completion/completions/{words[0]}
            COMP_WORDS=({" ".join(words)}) COMP_CWORD={len(words) - 1}
            $(complete -p {words[0]} | cut -d ' ' -f 5) {words[0]}; echo "${{COMPREPLY[@]}}" """
        ).split()

    def write(self, path, text, mode=0o644):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_text(text)
        (self / path).chmod(mode)


@pytest.fixture(scope="module")
def system_python():
    if os.geteuid() or not all(map(shutil.which, ("dpkg-deb", "strace", "ip", "systemctl", "/usr/bin/python3"))):
        pytest.skip("needs root on Debian, with strace, iproute2 and systemctl")
    return subprocess.check_output(["/usr/bin/python3", "-V"], text=True).split()[1]


@pytest.fixture(scope="module")
def dist(system_python, wheel, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    only = ["--python", system_python.rpartition(".")[0], "--machine", platform.machine()]
    subprocess.run([sys.executable, CHECKOUT / "packaging/build.py", *only, "--wheel", wheel, "--out", out], check=True)
    return out


@pytest.fixture
def root(dist, tmp_path):
    root = Root(tmp_path / "root")
    for built in dist.iterdir():
        os.link(built, root / "tmp" / built.name)
    return root


def test_the_archive_installs_runs_and_upgrades_without_a_connection(root):
    root.write("/etc/pip.conf", "[global]\nfind-links = http://127.0.0.1:8001/\n")
    output, tried = root.traced(f"umask 077; {by_the_manual('The archive')}")
    assert f"Installed Harbor {__version__} in /opt/harbor" in output and "warning" not in output
    assert not tried
    (packages,) = (root / "/opt/harbor").glob("lib/python3.*/site-packages")
    assert all(path.stat().st_mode & 0o004 for path in packages.rglob("*"))
    assert root.completes("/usr/local/share", "harbor", "inci") == ["incidents"]
    assert "harbor-slurm:x:60742:60742:" in (root / "/etc/passwd").read_text()

    (packages / "harbor_slurm/__init__.py").write_text("__version__ = 'old'\n")
    (packages / "the_sites_own.py").touch()
    root.write("/opt/harbor/notes", "mine")
    assert "try-restart" in root.run(INSTALL)
    assert (packages / "the_sites_own.py").exists()
    assert sorted(os.listdir(root / "/opt/harbor")) == "bin completions include lib lib64 notes pyvenv.cfg".split()

    root.write("/tmp/job.out", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n")
    output, tried = root.traced(
        """harbor --version
        harbor explain /tmp/job.out
        harbor init
        SLURM_JOB_ID=1 SLURMD_NODENAME=n1 /etc/harbor/hooks/prolog
        while grep -qs 'agent[.]oneshot' /proc/[0-9]*/cmdline; do sleep 0.1; done"""
    )
    assert f"version {__version__}" in output and "memory" in output
    assert any(path.is_file() for path in (root / "/var/lib/harbor").rglob("*"))
    assert not tried

    # With a server, that is the one address tried. It is not running.
    output, tried = root.traced(
        """head -c 64 /dev/urandom >/tmp/key; mkdir -p /run/munge
        echo "127.0.0.1 $HOSTNAME" >/etc/hosts  # munged looks its host up
        munged -f --key-file=/tmp/key --log-file=/tmp/log --seed-file=/tmp/seed --pid-file=/tmp/pid
        echo 'server: http://127.0.0.1:8742' >/etc/harbor/harbor.yaml
        harbor-job 1 || harbor incidents || true"""
    )
    assert tried == {("127.0.0.1", 8742)}, output

    root.run(f"systemctl() {{ :; }}; mkdir -p /etc/systemd/system\n{manual.scripts('upkeep', 'Remove')[1]}")
    assert not [path for place in ("/opt", "/usr/local") for path in (root / place).rglob("*harbor*")]


def test_the_installer_says_what_is_wrong_and_changes_nothing(root):
    root.run("tar xf /tmp/*.tar.gz -C /tmp")
    assert "unknown option" in root.run(f"{INSTALL} --force", 2)
    assert "no program python2.1" in root.run(f"{INSTALL} --python python2.1", 2)
    assert "dnf install python3.11" in root.run(f"{INSTALL} --python /bin/true", 2)
    assert "without spaces" in root.run(f"{INSTALL} --prefix '/opt/a b'", 2)
    assert "/usr/local/bin is not Harbor's" in root.run(f"{INSTALL} --prefix=/usr/local", 2)
    next((root / INSTALL).parent.glob("wheels/msgspec*")).write_bytes(b"cut short")
    assert "damaged" in root.run(INSTALL, 2)
    assert not os.listdir(root / "/opt")


def test_the_deb_starts_nothing_and_its_purge_leaves_the_hooks_and_the_store(root, system_python):
    entry = (
        "Package: {}\nStatus: install ok installed\nVersion: {}\nArchitecture: all\nMaintainer: -\nDescription: -\n\n"
    )
    root.write("/var/lib/dpkg/status", entry.format("python3", system_python) + entry.format("libc6", "2.36"))
    root.write("/etc/slurm/slurm.conf", SITE_CONF)
    root.write("/etc/slurm/prolog", "#!/bin/sh\necho the site has its say\n", 0o755)
    root.write("/var/lib/harbor/store/harbor.db", "evidence")
    root.write("/etc/harbor/systemd/harbor-serve.service", "[Service]\nExecStart=/bin/true as root\n")

    installing = by_the_manual("The .deb").replace("amd64", "*")
    processes = root.run(f"{{ {installing} }} >&2; echo /proc/[0-9]*").splitlines()[0]
    assert len(processes.split()) == 2  # process 1 and this shell
    assert not list((root / "/etc").rglob("*.wants"))  # so nothing is enabled
    assert "as root" in root.run("cat /etc/systemd/system/harbor-serve.service")  # in place of the package's
    assert "User=harbor-slurm\n" in (root / "/usr/lib/systemd/system/harbor-serve.service").read_text()
    assert "harbor-slurm:x:60742:60742:" in (root / "/etc/passwd").read_text()
    assert root.completes("/usr/share", "harbor-job", "--base") == ["--baseline"]
    (root / "/etc/harbor/systemd/harbor-serve.service").unlink()

    unit = (root / "/usr/lib/systemd/system/harbor-record.service").read_text()
    start = re.search("^ExecStart=(.*)", unit, re.M)[1]
    assert start.startswith('"/opt/harbor/bin/python"') and "recorder" in root.run(f"{start} --help")
    root.run("harbor init; systemctl enable harbor-record.service")
    assert {path.name for path in (root / "/usr/lib/systemd/system").iterdir()} == set(
        os.listdir(root / "/etc/harbor/systemd")
    )
    assert list((root / "/etc/systemd").rglob("harbor-*"))

    root.run("dpkg --purge harbor-slurm")
    assert not (root / "/opt/harbor").exists() and not list((root / "/etc/systemd").rglob("harbor-*"))
    assert root.run("SLURM_JOB_ID=1 /etc/harbor/hooks/prolog") == "the site has its say\n"
    assert (root / "/var/lib/harbor/store/harbor.db").read_text() == "evidence"
    assert (root / "/etc/slurm/slurm.conf").read_text() == SITE_CONF


def test_a_dependency_that_only_another_python_needs_is_noticed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "packaging")
    from wheels import Target, unmet

    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel:
        wheel.writestr("a-1.dist-info/METADATA", "Name: a\nVersion: 1\nRequires-Dist: b>=2; python_version<'3.11'\n")
    assert unmet([tmp_path / "a.whl"], Target(10, "x86_64")) == {"b>=2"}
    assert unmet([tmp_path / "a.whl"], Target(13, "x86_64")) == set()
