"""A cluster without Harbor, on which the manual's commands work as they stand: each host has its own /etc and /opt."""

import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from tests.support import strace
from tests.support.cluster import PATH
from tests.support.site import Site

_OWN_PATHS = """
mkdir -p /run/etc/{changes,work} && cp /etc/{passwd,group,hosts,ld.so.cache} /run/etc/changes
mount -n -t overlay -o lowerdir=/etc,upperdir=/run/etc/changes,workdir=/run/etc/work overlay /etc
mount -n --bind "$1/slurm" /etc/slurm
mount -n --bind /mnt/opt /opt
for folder in /usr/local /var/lib /var/backups; do mount -n -t tmpfs -o mode=755 tmpfs $folder; done
mkdir -p /usr/local/{bin,share} /etc/systemd/system /etc/prometheus
"""
_TRACED = """name=${0##*/}
[[ $name == harbor-job ]] && command=job || command=$1
exec STRACE -o "$TRACES/$command.$(date +%N)" "/usr/local/bin/$name" "$@"
"""
_NEEDS_A_NETWORK = re.compile(r"^.*/pip install .*\n", re.M)  # the lab's copy of the package is in its place


class NewcomersSite(Site):
    def __init__(self, standin, wheel):
        super().__init__(None, standin, wheel, nodes=1)
        self.traces, self.typed = self.dir / "work/traces", set()

    def open(self, *site_lines):
        self.install_package()
        tools = self.dir / "tools"
        tools.mkdir()
        self.traces.mkdir()
        self.traces.chmod(0o1777)
        shutil.copy(Path(__file__).with_name("systemctl"), tools)
        for name in ("harbor", "harbor-job"):
            self.stand_in(name, _TRACED.replace("STRACE", " ".join(strace.CONNECTIONS)))
        self.environment = {"PATH": f"{tools}:{PATH}", "LANG": "C.UTF-8", "TRACES": str(self.traces)}
        self.slurm_conf.write_text(self.slurm_conf.read_text() + "".join(f"{line}\n" for line in site_lines))
        self.config = Path(f"/proc/{self._hosts['head'].pid}/root/etc/harbor/harbor.yaml")
        self.start_host("node1")
        for host in ("head", "node1"):
            (prefix := self.disk(host) / "opt/harbor").parent.mkdir()
            subprocess.run(["cp", "-al", self.venv, prefix], check=True)
            subprocess.run(["sed", "-i", f"s|{self.venv}|/opt/harbor|", *prefix.glob("bin/harbor*")], check=True)
            self.run("bash", "-ec", _OWN_PATHS, "-", self.dir, on=host)
        self.start_slurm()
        self.start_slurmd("node1")
        self.wait_until_idle()

    def stand_in(self, program, script):
        (self.dir / "tools" / program).write_text(f"#!/bin/bash\n{script}\n")
        (self.dir / "tools" / program).chmod(0o755)

    def type(self, script, on="head", examples=None, status=0, **how):
        """`examples` has the lab's own names and numbers for the manual's."""
        self.typed.add(script)
        script = _NEEDS_A_NETWORK.sub("", script)
        for theirs, ours in (examples or {}).items():
            script = re.sub(rf"(?<=[ =]){theirs}(?![\w-]|\.[a-z])", ours, script)
        lines = re.sub(r"(?m)  +#.*$", "", script).replace("&&\n", "&&").splitlines()
        checked = "".join(f"{line} || exit\n" for line in lines)  # -e would overlook a failure before &&
        done = self.run("bash", "-o", "pipefail", "-c", checked, on=on, check=False, **how)
        assert done.returncode == status and "Traceback" not in done.stderr, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def hand_out_the_folder(self):
        self.run("bash", "-ec", "rm -rf harbor; cp -a /etc/harbor .")
        self.run("cp", "-a", "harbor", "/etc", on="node1")

    def traced(self):
        """By command or service, what strace saw of all its runs."""
        logs = defaultdict(str)
        for path in self.traces.iterdir():
            logs[path.name.partition(".")[0].removeprefix("harbor-")] += path.read_text()
        return logs
