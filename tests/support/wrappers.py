"""What other tools do to a text's lines. Each takes the lines, the file's name and its host."""

import json
import re
import textwrap

WHEN = "2026-03-11T02:14:07.000000001Z"
_DMESG = re.compile(r"\[ *(\d+\.\d+)\] ?(.*)")


def _each(form):
    return lambda lines, name, host: [
        form.format(line=line, n=n, name=name, host=host) for n, line in enumerate(lines, 1)
    ]


def _folded(width):
    def fold(lines, name, host):
        return [line[at : at + width] for line in map(str.expandtabs, lines) for at in range(0, len(line) or 1, width)]

    return fold


def _filled(lines, name, host):
    options = {"drop_whitespace": False, "break_on_hyphens": False}
    return [piece for line in lines for piece in textwrap.wrap(line, 80, **options) or [""]]


def _split_by_the_runtime(lines, name, host):
    pieces = [(line[at : at + 90], at + 90 < len(line)) for line in lines for at in range(0, len(line) or 1, 90)]
    return [f"{WHEN} stderr {'P' if more else 'F'} {piece}" for piece, more in pieces]


def _records(**keys):
    return lambda lines, name, host: [
        json.dumps({key: form.format(line) for key, form in keys.items()}) for line in lines
    ]


ANY_TEXT = {
    "grep -H": _each("{name}:{line}"),
    "grep -Hn": _each("logs/{name}:{n}:{line}"),
    "grep -n": _each("{n}:{line}"),
    "srun --label": _each(" 0: {line}"),
    "mail": _each("> {line}"),
    "mail, twice": _each("> > {line}"),
    "compose": _each("trainer-1  | {line}"),
    "kubectl --prefix": _each("[pod/train-0/main] {line}"),
    "ray": _each("(Worker pid=4102) {line}"),
    "mpirun --tag-output": _each("[1,0]<stdout>:{line}"),
    "a prefix of its own": _each("<collector seq={n}>\t{line}"),
    "head": lambda lines, name, host: [f"==> {name} <==", *lines],
    "fold": _folded(80),
    "fold -w 132": _folded(132),
    "fold -s": _filled,
    "docker": _records(log="{}\n", stream="stdout"),
    "a runner's events": _records(event="line", data="{}\n"),
    "a JSON logger": _records(level="INFO", message="{}"),
}
WITH_A_TIME = {"kubectl --timestamps": _each(WHEN + " {line}"), "CRI": _split_by_the_runtime}
WITH_THE_HOST = {
    "pdsh": _each("{host}: {line}"),
    "ansible": lambda lines, name, host: [f"{host} | CHANGED | rc=0 >>", *lines],
    "clush -b": lambda lines, name, host: ["-" * 15, host, "-" * 15, *lines],
}


def _journal(lines, name, host):
    matches = (_DMESG.fullmatch(line) for line in lines)
    own = {"_TRANSPORT": "kernel", "SYSLOG_IDENTIFIER": "kernel", "_HOSTNAME": host, "_BOOT_ID": "5f" * 16}
    return [
        json.dumps(own | {"__REALTIME_TIMESTAMP": str(int((1.77e9 + float(match[1])) * 1e6)), "MESSAGE": match[2]})
        for match in matches
    ]


OF_DMESG = {
    "journalctl -o json": _journal,
    "journalctl -o json-pretty": lambda *given: [
        json.dumps(json.loads(line), indent="\t", separators=(",", " : ")) for line in _journal(*given)
    ],
    "journalctl -o export": lambda *given: [
        "".join(f"{key}={value}\n" for key, value in json.loads(line).items()) for line in _journal(*given)
    ],
    "talosctl dmesg": lambda lines, name, host: [
        f"{host}: kern:     err: [{WHEN}]: {_DMESG.fullmatch(line)[2]}" for line in lines
    ],
    "RFC 5424": _each("<3>1 2026-03-11T02:14:07.000001+01:00 {host} kernel - - - {line}"),
}
