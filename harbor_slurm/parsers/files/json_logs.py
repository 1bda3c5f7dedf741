"""Turns logs of JSON records into plain text: a logger's, Docker's, and the journal's."""

import re
from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import islice
from typing import Any

import msgspec

from harbor_slurm.parsers.numbers import whole
from harbor_slurm.parsers.text import stamps

_MESSAGES = (
    "MESSAGE",
    "log",
    "message",
    "msg",
    "@message",
    "textPayload",
    "event",
    "data",
    "line",
    "output",
    "text",
    "body",
    "Message",
    "@m",
    "@mt",
)
_LEVELS = ("level", "levelname", "severity", "log.level", "lvl", "loglevel", "@level", "log_level", "@l")
_TIMES = ("time", "timestamp", "@timestamp", "asctime", "ts", "datetime", "created", "@t")
_ERRORS = re.compile(r"(?i)exc|trace|stack|^err|throw|^@x$")  # the keys that hold one
_NUMBERED_LEVELS = {50: "ERROR", 60: "FATAL"}  # pino's and bunyan's
_RECORD = re.compile(
    rb'\{ ?".*"(?:%s)" ?:' % "|".join(_MESSAGES).encode() + rb'|\{ ?"(?:%s)" ?:' % "|".join(_MESSAGES).encode()
)
_SPREAD = re.compile(rb"\s*(?:\[\s*)?\{\r?\n")
_A_MESSAGE = re.compile(rb'"(?:MESSAGE|message|msg|textPayload)" ?:')
_A_TIME = re.compile(rb'"(?:__REALTIME_TIMESTAMP|@?timestamp|time)" ?:')
_JOURNALS_FIELDS = re.compile(rb"(?m)^(?: {4})?_(?:TRANSPORT|HOSTNAME)=")
_OPENS = re.compile(rb"(\s*)(?:\},)?\{")
_FIELD = re.compile(rb"(?: {4})?([A-Z_][A-Z_0-9]*)=(.*)")  # `journalctl -o export` and `-o verbose`
_VERBOSE = re.compile(rb"[A-Z][a-z]{2} \d{4}-\d\d-\d\d [\d:.]+ [\w+-]+(?= \[s=)")
LONGEST_PREFIX, MOST_LINES = 200, 200


def has_records(head: bytes) -> bool:
    for match in islice(re.finditer(rb'\{ ?"', head), 200):
        line = head[match.start() : match.start() + 65536].partition(b"\n")[0]
        if _RECORD.match(line) and _record(line) is not None:
            return True
    return bool(_SPREAD.match(head) and _A_MESSAGE.search(head[:65536]) and _A_TIME.search(head[:65536])) or bool(
        _JOURNALS_FIELDS.search(head[:65536])
    )


def as_text(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Replaces each record with its text. Other lines stay, and so do all line numbers."""
    boots: dict[str, str] = {}
    for taken, record in _records(lines):
        text = _unpacked(record, boots)
        yield from taken if text is None else [text, *[b""] * (len(taken) - 1)]


def _records(lines: Iterator[bytes]) -> Iterator[tuple[list[bytes], bytes]]:
    """Yields groups of lines, each with the JSON that it may hold. Tools spread a record over lines in three ways."""
    taken: list[bytes] = []
    for line in lines:
        if taken and not _belongs(taken, line):
            yield taken, _as_json(taken)
            taken = []
        taken.append(line)
    yield from [(taken, _as_json(taken))] if taken else ()


def _belongs(taken: list[bytes], line: bytes) -> bool:
    first, last = taken[0], taken[-1]
    if len(taken) > MOST_LINES or len(first) > LONGEST_PREFIX:
        return False
    if opening := _OPENS.fullmatch(first):
        closed = len(taken) > 1 and last.startswith(opening[1] + b"}")
        return not (closed or line == opening[1] + b"},{" or (len(taken) == 1 and line.rstrip().endswith(b": [")))
    return bool((_FIELD.match(first) or _VERBOSE.match(first)) and _FIELD.match(line))


def _as_json(taken: list[bytes]) -> bytes:
    if len(taken) == 1:
        return taken[0]
    if _OPENS.fullmatch(taken[0]):
        inside = taken[1:-1] if taken[-1].strip(b" \t,") == b"}" else taken[1:]
        return b"{" + b"".join(inside) + b"}"
    fields = {field[1].decode(): field[2].decode(errors="replace") for line in taken if (field := _FIELD.match(line))}
    if (dated := _VERBOSE.match(taken[0])) and (stamp := stamps.find(dated[0].decode())):
        fields["__REALTIME_TIMESTAMP"] = str(int((stamp.seconds - (stamp.offset or 0)) * 1e6))
    return msgspec.json.encode(fields)


def _record(data: bytes) -> dict[str, Any] | None:
    try:
        record = msgspec.json.decode(data)
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        return None
    return record if isinstance(record, dict) and _message(record) is not None else None


def _message(record: dict[str, Any]) -> Any:
    """Returns a record's message. An `event` of one word only names the record's kind, if another key has text."""
    if isinstance(record.get("MESSAGE"), list):
        return record["MESSAGE"]
    texts = {key: record[key] for key in _MESSAGES if isinstance(record.get(key), str)}
    if len(texts) > 1 and texts.get("event", "").isalpha():
        del texts["event"]
    return next(iter(texts.values()), None)


def _first(record: dict[str, Any], keys: tuple[str, ...], kinds: Any) -> Any:
    return next((record[key] for key in keys if isinstance(record.get(key), kinds)), None)


def _unpacked(line: bytes, boots: dict[str, str], depth: int = 0) -> bytes | None:
    """Returns the text of the record in a line, or None. Each line of that text keeps the label that the record had."""
    start = line.find(b"{", 0, LONGEST_PREFIX)
    if start < 0 or depth > 2 or (record := _record(line[start:])) is None:
        return None
    message = _message(record)
    if isinstance(message, list):  # the journal's way with bytes that are not printable
        message = bytes(code for code in message if type(code) is int and 0 <= code < 256).decode(errors="replace")
    inner = _unpacked(message.encode(), boots, depth + 1) if message[:1] == "{" else None
    texts = (inner.decode() if inner else message).splitlines() or [""]
    if "MESSAGE" in record and not _first(record, _LEVELS, str):
        texts = _of_the_journal(record, texts, boots)
    else:
        texts = _of_a_logger(record, texts)
    return b"\r".join(line[:start] + text.encode() for text in texts)


def _of_a_logger(record: dict[str, Any], texts: list[str]) -> list[str]:
    level = _first(record, _LEVELS, str) or _NUMBERED_LEVELS.get(_first(record, _LEVELS, int), "")
    time = _first(record, _TIMES, str | int | float)
    if isinstance(time, int | float):
        time = _iso(time / 1000 if time > 1e11 else time)
    stamp, rank = f"{time[:40]} " if time else "", whole(record.get("rank"))
    label = "" if rank is None else f"[rank{rank}]: "
    named = record.get("host", record.get("hostname"))
    host = named.get("name") if isinstance(named, dict) else named
    label = (f"{host}: " if isinstance(host, str) and re.fullmatch(r"[a-z][a-z.-]*\d[\w.-]*", host) else "") + label
    if "pri" in record and isinstance(record.get("time"), int | float):  # `dmesg --json`
        return [f"[{record['time']:12.6f}] {text}" for text in texts]
    errors = [text for key, value in record.items() if _ERRORS.search(key) for text in _strings(value)]
    # Many programs send all that they print through one logger, so a calm level says nothing of the line.
    heading = f"{level.upper()} " if level.upper().startswith(("WARN", "ERR", "CRIT", "FATAL")) else ""
    if brief := [
        text for text in errors if "\n" not in text and not any(text in other for other in errors if other != text)
    ]:
        texts[-1] += "".join(f": {text}" for text in brief)
    traces = [line for text in errors if "\n" in text for line in text.splitlines()]
    return [f"{label}{stamp}{heading}{text}" for text in (*texts, *traces)]


def _strings(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value
    elif isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        yield "\n".join(value)
    elif isinstance(value, dict) and depth < 2:
        yield from (text for inner in islice(value.values(), 20) for text in _strings(inner, depth + 1))


def _of_the_journal(record: dict[str, Any], texts: list[str], boots: dict[str, str]) -> list[str]:
    """Words a record as `journalctl -o short-iso-precise` would. Only the kernel's transport speaks for the kernel."""

    def field(key: str) -> str:
        return re.sub(r"[^\w./()@-]", "", value, flags=re.A)[:64] if isinstance(value := record.get(key), str) else ""

    host, program, boot = (
        field("_HOSTNAME") or "localhost",
        field("SYSLOG_IDENTIFIER") or field("_COMM"),
        field("_BOOT_ID"),
    )
    from_kernel = field("_TRANSPORT") == "kernel" and field("SYSLOG_FACILITY") in ("", "0")
    if from_kernel or program == "kernel":
        program = "kernel" if from_kernel or not field("_TRANSPORT") else "user"
    time = _iso((whole(record.get("__REALTIME_TIMESTAMP")) or 0) / 1e6)
    since_boot = whole(record.get("_SOURCE_MONOTONIC_TIMESTAMP"))
    uptime = f"[{since_boot / 1e6:.6f}] " if from_kernel and since_boot is not None else ""
    start = f"{time} {host} {program or 'user'}: " if time else f"{program}: " * (program == "kernel")
    rebooted = [f"{time} {host} kernel: -- Reboot --"] if boot and boots.get(host, boot) != boot else []
    boots[host] = boot
    return rebooted + [f"{start}{uptime}{text}" for text in texts]


def _iso(seconds: float) -> str:
    if not 1e9 < seconds < 4e9:
        return ""
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
