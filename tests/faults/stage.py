"""A lab site made ready for faults, and put back as it was.

Each host gets an empty `state_dir` on a small tmpfs, and a munged for Harbor alone, since Slurm cannot run a job
without its own. A relay stands before the server, and the hooks are timed.
"""

import os
import struct
import subprocess
from pathlib import Path

from harbor_slurm.model import bundle
from tests.support.waiting import until

HERE = Path(__file__).parent
MUNGE_SOCKET = "/run/munge/harbor"
HOOKS = ("prolog", "epilog", "healthcheck", "job-end")
TIMED_HOOK = """#!/bin/bash
began=$EPOCHREALTIME
LD_PRELOAD={folder}/preload.so {folder}/{name}
status=$?
echo "{name} ${{SLURMD_NODENAME:-head}} $status $began $EPOCHREALTIME" >>{folder}/hooks.log
exit $status
"""


class Stage:
    def __init__(self, site):
        self.site, self.hosts, self.folder = site, ["head", *site.nodes], site.dir / "faults"
        self._config = site.config.read_text()
        self._decoded = {}

    def __enter__(self):
        site, folder = self.site, self.folder
        (folder / "acknowledged").mkdir(parents=True)
        compile_preload(folder)
        for script in ("relay.py", "resend.py"):
            (folder / script).write_text((HERE / script).read_text())
        self.misbehave("")
        self._stop_harbor()
        site.config.write_text(f"{self._config}listen: head:8743\nmunge_socket: {MUNGE_SOCKET}\n")
        for name in HOOKS:
            (folder / "timed").write_text(TIMED_HOOK.format(folder=folder, name=name))
            (folder / "timed").chmod(0o755)
            os.link(site.etc / "hooks" / name, folder / name)
            (folder / "timed").replace(site.etc / "hooks" / name)
        for host in self.hosts:
            self.set_clock(host, 0)
            site.machines[host].reboot()
            self.equip(host)
        site.daemon("head", "relay", "python", folder / "relay.py", folder)
        for host in self.hosts:
            self.start(host)
        for host in self.hosts:
            self.wait_for(host)
        return self

    def __exit__(self, *_):
        site = self.site
        for name in HOOKS:
            (self.folder / name).replace(site.etc / "hooks" / name)
        self._stop_harbor()
        site.signal("head", "relay", "KILL")
        site.config.write_text(self._config)
        for host in self.hosts:
            site.signal(host, "harbor-munged", "KILL")
            site.run("umount", "-nl", "/mnt/state", on=host)
            site.machines[host].reboot()  # so that no recorder finds the campaign's faults in the kernel log
        for node in site.nodes:
            site.daemon(node, "recorder", "harbor", "record")
        site.start_server()

    def _stop_harbor(self):
        for host in self.hosts:
            if self.site.is_running(host, program(host)):
                self.site.signal(host, program(host), "TERM")

    def equip(self, host):
        self.site.run("mount", "-n", "-t", "tmpfs", "-o", "mode=755,size=96m", "tmpfs", "/mnt/state", on=host)
        self.start_munged(host)

    def start_munged(self, host):
        files = [f"--key-file={self.site.dir}/etc/munge.key", "--seed-file=/run/seed2", "--pid-file=/run/munged2.pid"]
        self.site.daemon(host, "harbor-munged", "munged", "-F", "-f", f"--socket={MUNGE_SOCKET}", *files)
        until(lambda: self.site.succeeds("munge", "-n", "-S", MUNGE_SOCKET, on=host))

    def start(self, host):
        if host == "head":
            self.site.daemon(host, "server", "harbor", "serve")
        else:
            (self.state(host) / "node/recorder").unlink(missing_ok=True)
            self.site.daemon(host, "recorder", "env", f"LD_PRELOAD={self.folder}/preload.so", "harbor", "record")

    def wait_for(self, host):
        self.site.wait_for_port(8743) if host == "head" else until((self.state(host) / "node/recorder").exists, 60)

    def state(self, host):
        """Its `state_dir`, from outside."""
        return Path(f"/proc/{self.site.pid_of(host)}/root/mnt/state")

    def spooled(self, node):
        return [path for path in self.state(node).glob("node/spool/[0-9]*") if path.suffix != ".refused"]

    def set_clock(self, node, ahead):
        set_clock(self.site.disk(node) / "clock", ahead)

    def misbehave(self, how):
        (self.folder / "next-mischief").write_text(how)
        (self.folder / "next-mischief").replace(self.folder / "mischief")

    def acknowledged(self):
        """Each upload's file, with its contents."""
        for path in (self.folder / "acknowledged").iterdir():
            if path not in self._decoded:
                self._decoded[path] = bundle.decode(path.read_bytes())
                self._decoded[path].tables = []
        return self._decoded

    def is_quiet(self):
        return not (self.folder / "holding").exists() and not any(map(self.spooled, self.site.nodes))

    def hook_runs(self):
        """Hook, host, exit status and seconds."""
        for line in (self.folder / "hooks.log").read_text().splitlines():
            name, host, status, began, ended = line.split()
            yield name, host, int(status), float(ended) - float(began)


def program(host):
    return "server" if host == "head" else "recorder"


def compile_preload(folder):
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "preload.so", HERE / "preload.c"], check=True)
    return folder / "preload.so"


def set_clock(path, ahead):
    """In place, since running programs have it mapped."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as clock:
        clock.write(struct.pack("q", ahead))
