"""Hands each input to the readers that know its content."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as replace_fields

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.digest import Digest
from harbor_slurm.model.progress import Log, Progress
from harbor_slurm.parsers import flight_recorder
from harbor_slurm.parsers.devices import Device, ToolParser
from harbor_slurm.parsers.errors import service_errors
from harbor_slurm.parsers.errors.last_error import GENERAL
from harbor_slurm.parsers.files import packs, tool_output
from harbor_slurm.parsers.files.inputs import Input
from harbor_slurm.parsers.files.sections import Section, sections
from harbor_slurm.parsers.files.unwrap import unwrapped
from harbor_slurm.parsers.limits import TooLarge
from harbor_slurm.parsers.log_patterns.pattern_set import PatternSet
from harbor_slurm.parsers.logs import log_kinds, sosreport
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.parsers.speed.throughput import Throughput
from harbor_slurm.parsers.speed.throughput_formats import SitePattern
from harbor_slurm.parsers.text import lines
from harbor_slurm.util.errors import BadInput

TOOL_OUTPUT = 48 << 20  # how much of a file the tools' readers see
_JSON = re.compile(rb'(?m)^\s*[{\[]\s*["{]')
_CONTROL = bytes(set(range(1, 32)) - set(b"\t\n\r\f\b\a\x1b"))


@dataclass
class Contents:
    """All that the readers found in one file, or in one host's part of it."""

    name: str
    origin: str  # the name of the file that it came from, which `grep -H` or a heading may give
    digest: Digest | None = None
    devices: list[Device] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    dump: flight_recorder.Dump | None = None
    host: str | None = None  # as the file itself gives it
    trouble: str | None = None
    progress: Progress | None = None  # with times as its lines give them
    is_text: bool = False

    @property
    def recognised(self) -> bool:
        return bool(self.digest or self.devices or self.attempts or self.dump)


def read(
    file: Input,
    site: Sequence[SitePattern] = (),
    patterns: PatternSet | None = None,
    *,
    parsers: Sequence[ToolParser],
) -> list[Contents]:
    """Reads a file, and returns the contents of each file or host whose text it holds.

    `parsers` read tools' output, and `site` has the site's throughput patterns. `patterns` replace the installed ones.
    """
    contents, head = Contents(file.name, file.name), file.head
    if packs.is_a_manifest(head):
        raise BadInput(f"{file.name} is the manifest of an evidence pack: give the pack's folder, or its archive")
    every = [contents]
    try:
        if not head.strip():
            contents.trouble = "it is empty"
        elif flight_recorder.looks_like_one(head):
            data, is_whole = _first(head, file.rest, flight_recorder.MAX_BYTES)
            if not is_whole:
                raise BadInput(f"larger than {flight_recorder.MAX_BYTES >> 20} MiB")
            contents.dump = flight_recorder.read(file.name, data)
        elif is_binary(head[:8192]):
            contents.trouble = "it is binary"
        else:
            every = [
                contents
                for part in sections(head, file.rest)
                for contents in _of_text(file, part, parsers, site, patterns)
            ] or every
    except TooLarge:
        raise
    except BadInput as error:
        contents.trouble = f"it is {error}"
    every[-1].trouble = file.trouble or every[-1].trouble
    return every


def is_binary(sample: bytes) -> bool:
    control = len(sample) - len(sample.translate(None, _CONTROL))
    return 10 * control > len(sample) or 3 * sample.count(0) > len(sample) or sample.startswith(b"PK\3\4")


def _first(head: bytes, rest: Iterator[bytes], limit: int) -> tuple[bytes, bool]:
    """Returns a file's bytes up to about `limit`, and whether that is all of them."""
    blocks, size = [head], len(head)
    while size <= limit and (block := next(rest, b"")):
        blocks.append(block)
        size += len(block)
    return b"".join(blocks), size <= limit


def _of_text(
    file: Input,
    section: Section,
    parsers: Sequence[ToolParser],
    site: Sequence[SitePattern],
    patterns: PatternSet | None,
) -> list[Contents]:
    contents, head = Contents(file.name, section.file or file.name, is_text=True), section.head
    in_a_sosreport = sosreport.root_of(contents.origin) is not None
    if tool_output.may_be_tool_output(head, parsers):
        head, is_whole = _first(head, section.rest, TOOL_OUTPUT)
        output = tool_output.read(head, parsers)
        contents.devices, contents.attempts, contents.host = output.devices, output.attempts, output.host
        contents.trouble = output.trouble
        if output.devices and not is_whole:
            contents.trouble = f"only its first {TOOL_OUTPUT >> 20} MiB were read as a tool's output"
    of_a_tool = contents.recognised
    if of_a_tool and _JSON.search(head[:400]):  # what a tool quotes there is for its reader
        return [_on(host, contents) for host in section.hosts] or [contents]
    head, rest = unwrapped(head, section.rest)
    first_lines = lines.decode_all(head[:16384]).split("\n")
    if all(line.startswith("#") for line in first_lines if line):  # a log that was pasted as a comment
        first_lines = [line.lstrip("# ") for line in first_lines]
    if host := sosreport.host_in(contents.origin, first_lines):
        contents.host = host
        return [contents]
    if not (in_a_sosreport or of_a_tool) and (kind := log_kinds.what_else(contents.origin, first_lines)):
        contents.trouble = f"{section.file or 'it'} is {kind}, not a log"
        return [contents]

    throughput = Throughput(throughput_formats.load(tuple(site)), 0, max(file.size, len(head)))
    of_a_service = log_kinds.is_a_services_file(contents.origin) and not log_kinds.is_surely_a_jobs(first_lines)
    of_a_job = False if in_a_sosreport or of_a_service else None
    digest = scan(file.name, head, rest, of_a_job, throughput, patterns, section.first_line)
    if in_a_sosreport or "var/log/" in contents.origin:  # among all of a machine's services, one always complains
        digest.hits = [hit for hit in digest.hits if hit.name != service_errors.EVENT]
    # A tool's own words, such as `Unknown Error`, are for its reader.
    says_something = any(hit.role != "context" and (hit.name not in GENERAL or hit.fatal) for hit in digest.hits)
    if says_something or not of_a_tool or tool_output.is_a_bug_report(head):
        contents.digest = digest
        if digest.kind == "job":
            log = Log(zlib.crc32(contents.origin.encode()), None, [(0, throughput.fed)], throughput.lines.tracks())
            contents.progress = Progress([log], sockets=throughput.lines.sockets)
    return [_on(host, contents) for host in section.hosts] or [contents]


def _on(host: str, contents: Contents) -> Contents:
    own = replace(contents, host=host, devices=[replace(device, host=host) for device in contents.devices])
    if contents.digest:
        hits = [replace_fields(hit, host=hit.host or host) for hit in contents.digest.hits]
        own.digest = replace_fields(contents.digest, hits=hits)
    return own
