"""What strace saw a program do."""

import re
import subprocess

CONNECTIONS = ["strace", "-fqq", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]


def addresses(log):
    """Each internet address that was tried, with its port."""
    sent = "".join(line for line in log.splitlines(keepends=True) if " bind(" not in line)
    return {(host, int(port)) for port, host in re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', sent)}


def forbidden_by(unit):
    """The system calls that a unit's filter refuses, by this machine's systemd."""
    listing = subprocess.run(["systemd-analyze", "syscall-filter"], capture_output=True, text=True, check=True).stdout
    groups = {
        name: re.findall(r"^ +([@\w-]+)$", body, re.M)
        for name, body in re.findall(r"^(@\S+)\n((?: .*\n)*)", listing, re.M)
    }

    def calls(name):
        return {call for member in groups[name] for call in calls(member)} if name in groups else {name}

    allowed = set()
    for refuses, names in re.findall(r"^SystemCallFilter=(~?)(.*)", unit, re.M):
        named = {call for name in names.split() for call in calls(name)}
        allowed = allowed - named if refuses else allowed | named
    return calls("@known") - allowed
