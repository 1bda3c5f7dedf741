"""A lab cluster with Harbor installed on it from the wheel, as an admin would, and the jobs that users send."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import count

from harbor_slurm.agent.ring import Ring
from tests.support.cluster import ME, Cluster
from tests.support.waiting import made_once, until

SERVER = "http://head:8742"
_numbers = count()


class Site(Cluster):
    def __init__(self, root, standin, wheel, nodes=3, only_gpus=()):
        super().__init__(root, standin, nodes, only_gpus)
        self.venv, self.etc = self.dir / "venv", self.dir / "harbor"
        self.config = self.etc / "harbor.yaml"
        self.environment |= {"PATH": f"{self.venv}/bin:{self.environment['PATH']}", "HARBOR_CONFIG": str(self.config)}
        self._wheel = wheel

    def install_package(self):
        """For the hosts' own Python, which in the Debian 13 tree is another version than ours."""
        self.run("/usr/bin/python3", "-m", "venv", "--without-pip", self.venv)
        (packages,) = self.venv.glob("lib/python3.*/site-packages")
        with made_once(self._wheel.with_name(f"packages-{self.version[0]}")) as (shared, is_ours_to_make):
            if is_ours_to_make:
                self._install_into(packages)
                subprocess.run(["cp", "-a", packages, shared], check=True)
            else:
                subprocess.run(["cp", "-a", f"{shared}/.", packages], check=True)
        for name in ("harbor", "harbor-job"):
            script = (packages / "bin" / name).read_text()
            (self.venv / "bin" / name).write_text(f"#!{self.venv}/bin/python\n{script[script.index('import') :]}")
            (self.venv / "bin" / name).chmod(0o755)

    def _install_into(self, packages):
        wheels = [self._wheel, *([os.environ["HARBOR_LAB_PYSLURM"]] if self.has_pyslurm else [])]
        target = ["--target", packages, "--python-version", packages.parent.name.removeprefix("python")]
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--only-binary=:all:"]
        subprocess.run([*pip, *target, *wheels], check=True, capture_output=True)
        self.run("python", "-m", "compileall", "-q", packages, check=False)

    @property
    def has_pyslurm(self):
        """HARBOR_LAB_PYSLURM names a pyslurm wheel that was built for this machine's Slurm."""
        return not self.root and "HARBOR_LAB_PYSLURM" in os.environ

    def open(self, *site_lines):
        self.install_package()
        own_conf = self.slurm_conf.read_text()
        self.slurm_conf.write_text(own_conf + "".join(f"{line}\n" for line in site_lines))
        self.run("harbor", "init", "--dir", self.etc, "--server", SERVER)
        with open(self.config, "a") as config:
            config.write("state_dir: /mnt/state\nhost_root: /mnt/hardware/root\nadmins: ['%hpc-ops']\n")
            config.write("store_in_memory: true\n")  # as /tmp is on some machines
            config.write(f"tools: {self.machines['head'].tools('/mnt/hardware')}\n")
        self.slurm_conf.write_text(own_conf + (self.etc / "slurm.conf").read_text())
        self.start_slurm()
        self.start_server()
        (self.dir / "cache").mkdir(0o700)
        for node in self.nodes:
            (self.disk(node) / "state/node").mkdir(parents=True)
            (self.disk(node) / "state/node/cache").symlink_to(self.dir / "cache")  # one compiles the patterns for all
            self.boot(node)
        self.wait_until_idle()

    def start_server(self):
        self.daemon("head", "server", "harbor", "serve")
        self.wait_for_port(8742)

    @contextmanager
    def server_with(self, *settings):
        before = self.config.read_text()
        try:
            self._restart_server(before + "".join(f"{line}\n" for line in settings))
            yield
        finally:
            self._restart_server(before)

    def _restart_server(self, settings):
        self.config.write_text(settings)
        self.signal("head", "server", "TERM")
        self.start_server()

    def health_check(self, node):
        """Runs the health check hook, which has every collector read at once."""
        self.run("env", f"SLURMD_NODENAME={node}", self.etc / "hooks/healthcheck", on=node)

    def snapshot(self):
        """The first two nodes work for a second, and are read."""
        began = time.time()
        for node in self.nodes[:2]:
            self.machines[node].work(1)
            self.machines[node].save()
            self.health_check(node)
        time.sleep(1.2)
        for node in self.nodes[:2]:  # the collectors that run tools can take longer
            ring = Ring(str(self.disk(node) / "state/node/ring.v1"))
            until(lambda ring=ring: {"switch", "ipmi"} <= {entry.source for entry in ring.entries(began)}, 30, 0.4)

    def incidents(self, *words):
        return json.loads(self.run("harbor", "incidents", "--json", *words).stdout)

    def dismiss_incidents(self):
        live = self.store("select id from incidents where state in ('open', 'drained', 'verified')")
        for (incident,) in live:
            self.run("harbor", "dismiss", incident, "--reason", "its test is over", check=False)
        if live:  # the next test may bring the same fault before any snapshot has been free of it
            gone = "json_set(cast(record as text), '$.gone', json('true'))"
            self.store(f"update incidents set cleared = true, record = cast({gone} as blob)")
        return live

    def start_recorder(self, node):
        self.run("rm", "-f", "/mnt/state/node/recorder", on=node)
        self.daemon(node, "recorder", "harbor", "record")
        until(lambda: self.succeeds("test", "-e", "/mnt/state/node/recorder", on=node))

    def boot(self, node, hide=(), recorder=True, slurmd=()):
        self.machines[node].reboot()
        self.start_host(node, hide)
        if recorder:
            self.start_recorder(node)
        self.start_slurmd(node, *slurmd)

    def reboot(self, node, **how):
        self.power_cut(node)
        self.boot(node, **how)
        self.resume()

    def resume(self):
        def back():
            out = [node for node, state in self.states().items() if state != "idle"]
            for node in out:
                self.run("scontrol", "update", f"nodename={node}", "state=resume", check=False)
            return not out

        until(back, 60, 0.5)

    def submit(self, *options, script="true", user="alice"):
        path = self.dir / f"work/job{next(_numbers)}.sh"
        path.write_text(f"#!/bin/bash\n{script}\n")
        return Job(self, self.run("sbatch", "--parsable", *options, path, user=user).stdout.strip(), user)

    def hold(self, *options, then="true", user="alice"):
        """A job that is running, and goes on until it is released."""
        gate = self.dir / f"work/gate{next(_numbers)}"
        job = self.submit(
            *options, script=f"touch {gate}.in\nuntil [ -e {gate} ]; do sleep 0.1; done\n{then}", user=user
        )
        until(gate.with_suffix(".in").exists, 60)
        job.release = gate.touch
        return job

    def store(self, sql):
        path = self.disk("head") / "state/store/harbor.db"
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            return list(map(list, db.execute(sql)))


class Job:
    def __init__(self, site, id, user):
        self._site, self.id, self.user = site, id, user or ME

    def wait(self, seconds=60):
        until(lambda: not self._site.run("squeue", "-h", "-j", self.id, check=False).stdout, seconds, 0.2)
        return self

    def start_again(self):
        """Skips the two minutes that a requeued job waits."""
        time.sleep(2)  # slurmd refuses a job whose credential it revoked within the same second

        def started():
            self._site.run("scontrol", "update", f"job={self.id}", "starttime=now", check=False)
            return self.slurm_state() in ("RUNNING", "COMPLETED")

        until(started, 60, 0.5)

    def slurm_state(self):
        return re.search(r"JobState=(\w+)", self._site.run("scontrol", "show", "job", self.id).stdout)[1]

    def diagnoses(self, suffix=""):
        return json.loads(self._site.run("harbor-job", self.id + suffix, "--json", user=self.user).stdout)

    def text(self, suffix=""):
        return " ".join(self._site.run("harbor-job", self.id + suffix, user=self.user).stdout.split())

    def expect(self, *outlines, suffix=""):
        """Waits, for the 30 s that a report may take, until each attempt has this outline."""
        epilogs_due = time.monotonic() + 5  # one that is on its way changes no outline, and a dead node sends none

        def matches():
            found = self.diagnoses(suffix)
            assert [outline(diagnosis) for diagnosis in found] == list(outlines), json.dumps(found, indent=1)
            assert "accounting" not in [gap["name"] for diagnosis in found for gap in diagnosis["gaps"]]
            assert time.monotonic() > epilogs_due or "nothing has arrived from the Epilog" not in json.dumps(found)
            return found

        return until(matches, 30, 0.4)


def outline(diagnosis):
    """State, verdict and hardware, then the cause or the first suspect with its node and device."""
    lead = diagnosis["cause"] or next(iter(diagnosis["suspects"]), {})
    words = [diagnosis["job"] and diagnosis["job"]["state"], diagnosis["verdict"], diagnosis["hardware"]]
    return " ".join(filter(None, [*words, *(lead.get(key) for key in ("signature", "node", "device"))]))
