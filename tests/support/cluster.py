"""A real Slurm cluster on one machine: munged, MariaDB, slurmdbd, slurmctld and a slurmd for each node.

All hosts share one network namespace with only loopback. Each has its own name, processes, /run and /mnt.
"""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harbor_slurm.simulator.machine import Machine
from tests.support.waiting import until

IS_ROOT = os.geteuid() == 0
ME = pwd.getpwuid(os.geteuid()).pw_name
USERS = {"alice": 61001, "bob": 61002, "olga": 61003}
DEBIAN_13 = Path(os.environ.get("HARBOR_LAB_CACHE", "/var/tmp/harbor-lab")) / "debian-13"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_OWN_USER_NAMESPACE = [] if IS_ROOT else ["--map-current-user", "--keep-caps"]
_ENTER_USER_NAMESPACE = [] if IS_ROOT else ["--user", "--preserve-credentials"]


def why_not(root):
    """What stands in the way of a cluster from this root folder, or None."""
    if root and not (IS_ROOT and (root / ".complete").exists()):
        return "Slurm 24.11 needs root, and the tree that tests/support/set-up unpacks"
    for program in ("slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd", "sacct", "ip"):
        if not root and not shutil.which(program, path=PATH):
            return f"{program} is not installed"
    if subprocess.run(["unshare", *_OWN_USER_NAMESPACE, "--net", "--mount", "true"], capture_output=True).returncode:
        return "namespaces are not allowed here"
    return None


class Cluster:
    separate_users = IS_ROOT  # without root, every user is the caller

    def __init__(self, root, standin, nodes, only_gpus=()):
        """The nodes in `only_gpus` have no adapters, drives, mounts or BMC, which makes their jobs much cheaper."""
        self.root, self._standin, self._only_gpus = root, standin, only_gpus
        self.dir = Path(tempfile.mkdtemp(prefix="harbor-lab-", dir=os.environ.get("HARBOR_LAB_DIR", "/tmp")))
        self.dir.chmod(0o755)
        self.nodes = [f"node{number}" for number in range(1, nodes + 1)]
        self.machines = {}
        self.environment = {"PATH": PATH, "LANG": "C.UTF-8"}
        self.slurm_conf = self.dir / "slurm/slurm.conf"
        self._hosts, self._daemons = {}, {}
        loopback = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo ready && exec cat"
        self._network = self._start(["unshare", *_OWN_USER_NAMESPACE, "--net", "sh", "-c", loopback])
        self._write_files()
        self.start_host("head")
        self.version = tuple(map(int, re.findall(r"\d+", self.run("slurmd", "-V").stdout)[:2]))
        plugin = "cgroup/v1" if self.version < (24, 0) else "disabled"
        (self.dir / "slurm/cgroup.conf").write_text(f"CgroupPlugin={plugin}\n")

    def _start(self, command):
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={"PATH": PATH})
        assert process.stdout.readline() == b"ready\n", command
        return process

    def _write_files(self):
        for folder in ("etc", "slurm", "dev", "work"):
            (self.dir / folder).mkdir()
        (self.dir / "work").chmod(0o1777)
        hosts = [f"127.0.1.{number} {node}" for number, node in enumerate(self.nodes, 1)]
        users = {"root": 0, ME: os.geteuid()} | USERS
        files = {
            "etc/hosts": ["127.0.0.1 localhost", "127.0.0.2 head", *hosts],
            "etc/passwd": [
                f"{name}:x:{uid}:{os.getegid() if name == ME else uid}::/tmp:/bin/sh" for name, uid in users.items()
            ],
            "etc/group": [f"{name}:x:{uid}:" for name, uid in users.items()] + ["hpc-ops:x:61100:olga"],
            "etc/munge.key": [os.urandom(64).hex()],
            "slurm/gres.conf": [f"Name=gpu File={self.dir}/dev/nvidia[0-7]"],
            "slurm/slurmdbd.conf": [
                f"DbdHost=head SlurmUser={ME} PidFile=/run/slurmdbd.pid",
                "StorageType=accounting_storage/mysql StorageHost=127.0.0.1 StorageUser=slurm",
            ],
            "slurm/slurm.conf": [
                f"ClusterName=lab SlurmctldHost=head SlurmUser={ME} SlurmdUser={ME}",
                "StateSaveLocation=/mnt/slurm SlurmdSpoolDir=/mnt/slurm",
                "SlurmctldPidFile=/run/slurmctld.pid SlurmdPidFile=/run/slurmd.pid",
                "ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none MailProg=/bin/true",
                "SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory DefMemPerCPU=10 GresTypes=gpu",
                "SlurmdParameters=config_overrides SlurmctldParameters=enable_configless",
                "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1",
                "SlurmdTimeout=15 MessageTimeout=4 ReturnToService=2 KillWait=1",
                "PreemptType=preempt/partition_prio PreemptMode=CANCEL",
                "AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=head",
                "AccountingStorageTRES=gres/gpu",
                *(
                    f"NodeName={n} Port={7000 + i} CPUs=16 RealMemory=16000 Gres=gpu:8"
                    for i, n in enumerate(self.nodes)
                ),
                "PartitionName=gpu Nodes=ALL Default=YES",
                "PartitionName=urgent Nodes=ALL PriorityTier=2",
            ],
        }
        for name, lines in files.items():
            if name.startswith("slurm/slurm"):  # one key to a line, but for nodes and partitions
                lines = [
                    setting for line in lines for setting in ([line] if re.match("NodeN|Part", line) else line.split())
                ]
            (self.dir / name).write_text("\n".join(lines) + "\n")
        for secret in ("etc/munge.key", "slurm/slurmdbd.conf"):
            (self.dir / secret).chmod(0o600)
        for minor in range(8):
            (self.dir / f"dev/nvidia{minor}").symlink_to("/dev/null")
        for host in ("head", *self.nodes):
            (self.disk(host) / "slurm").mkdir(parents=True)
            self.machines[host] = Machine(
                self.disk(host) / "hardware", host, 0 if host == "head" else 8, host not in ("head", *self._only_gpus)
            )
            shutil.copy(self._standin, self.machines[host].folder)

    def disk(self, host):
        """What the host sees as /mnt."""
        return self.dir / host / "disk"

    def start_host(self, host, hide=()):
        namespaces = ["--mount", "--uts", "--pid", "--fork", "--kill-child"]
        script = [Path(__file__).with_name("host.sh"), self.dir, host, self.root or "", *hide]
        unshare = ["unshare", *_OWN_USER_NAMESPACE, *namespaces, "bash", *script]
        self._hosts[host] = self._start([*self._in_network(), *unshare])
        self.daemon(
            host, "munged", "munged", "-F", "-f", f"--key-file={self.dir}/etc/munge.key", "--seed-file=/run/seed"
        )
        until(lambda: self.succeeds("munge", "-n", on=host))

    def pid_of(self, host):
        """Of the process that holds the host's namespaces."""
        return self._hosts[host].pid

    def power_cut(self, host):
        init = self._hosts.pop(host)
        init.kill()
        init.communicate()
        for key in [key for key in self._daemons if key[0] == host]:
            self._daemons.pop(key).wait(30)

    def _in_network(self):
        return ["nsenter", "--target", str(self._network.pid), *_ENTER_USER_NAMESPACE, "--net"]

    def command(self, words, on="head", user=None):
        pid = self._hosts[on].pid
        enter = ["nsenter", "--target", str(pid), *_ENTER_USER_NAMESPACE, "--mount", "--uts"]
        enter.append(f"--pid=/proc/{pid}/ns/pid_for_children")
        chroot = ["chroot", str(self.root)] if self.root else []
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"] if user and IS_ROOT else []
        return [*self._in_network(), *enter, *chroot, *become, "env", f"--chdir={self.dir}/work", *map(str, words)]

    def run(self, *words, on="head", user=None, check=True, input=""):
        command = self.command(words, on, user)
        done = subprocess.run(command, env=self.environment, input=input, capture_output=True, text=True, timeout=120)
        assert not check or done.returncode == 0, f"{words}: {done.stdout}{done.stderr}"
        return done

    def succeeds(self, *words, on="head"):
        return self.run(*words, on=on, check=False).returncode == 0

    def daemon(self, host, name, *words):
        noting_its_pid = ["sh", "-c", f'echo $$ >/run/{name}.lab && exec "$@"', "sh", *words]
        with open(self.dir / host / f"{name}.log", "ab") as log:
            self._daemons[host, name] = subprocess.Popen(
                self.command(noting_its_pid, host),
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def signal(self, host, name, signal):
        self.run("bash", "-c", f"kill -{signal} $(</run/{name}.lab)", on=host)
        if signal == "CONT":  # nsenter stops along with its child
            os.kill(self._daemons[host, name].pid, 18)
        if signal in ("KILL", "TERM"):
            self._daemons.pop((host, name)).wait(30)

    def is_running(self, host, name):
        return (host, name) in self._daemons

    def start_slurm(self):
        database = ["--no-defaults", "--datadir=/mnt/db", f"--user={ME}", "--tmpdir=/run", "--innodb-log-file-size=8M"]
        database += ["--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        self.run("mariadb-install-db", *database, "--skip-test-db", "--force")
        self.daemon(
            "head",
            "mariadb",
            "mariadbd",
            *database,
            "--socket=/run/db.sock",
            "--skip-grant-tables",
            "--bind-address=127.0.0.1",
        )
        self.wait_for_port(3306, "localhost")
        self.daemon("head", "slurmdbd", "slurmdbd", "-D")
        self.wait_for_port(6819)
        self.start_controller()

    def start_controller(self, *options):
        self.daemon("head", "slurmctld", "slurmctld", "-D", *options)
        self.wait_for_port(6817)

    def start_slurmd(self, node, *options):
        self.daemon(node, "slurmd", "slurmd", "-D", "-N", node, *options)

    def wait_for_port(self, port, host="head"):
        until(lambda: self.succeeds("bash", "-c", f": </dev/tcp/{host}/{port}"), 60)

    def states(self):
        return dict(line.split() for line in self.run("sinfo", "-hN", "-o", "%N %t").stdout.splitlines())

    def wait_until_idle(self):
        def idle():
            assert self.states() == dict.fromkeys(self.nodes, "idle")
            return True

        until(idle, 60, 0.2)

    def stop(self):
        for host in list(self._hosts):
            self.power_cut(host)
        self._network.communicate()
