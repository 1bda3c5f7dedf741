"""Hands a text to the parsers of tools' output, with each line's prefix off and each host's lines together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.parsers import sacct_text
from harbor_slurm.parsers.devices import Device, ToolParser
from harbor_slurm.parsers.files.unwrap import unwrapped
from harbor_slurm.parsers.regexes import compiled
from harbor_slurm.parsers.text import lines, prefixes

START = 65536
_UNAME, _PROMPT = r"(?m)^uname: Linux ([\w.-]{1,64})", r"\A\W?\w+@([\w.-]{1,64})[: ].*[$#] \w"


@dataclass
class ToolOutput:
    """The devices and the jobs that one text tells of."""

    devices: list[Device] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    host: str | None = None
    trouble: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        """How much was read, by which two interpretations of a text are compared."""
        return len(self.attempts), sum(1 + len(device.values) for device in self.devices)


def is_a_bug_report(head: bytes) -> bool:
    return b"nvidia-bug-report" in head[:4096]


def may_be_tool_output(head: bytes, parsers: Sequence[ToolParser]) -> bool:
    """Returns whether a file that starts like this is worth parsing."""
    texts = (text for texts_by_label in _interpretations(head[:START]) for text in texts_by_label.values())
    signs = compiled("|".join(f"(?:{sign})" for _, sign in parsers).encode())
    return is_a_bug_report(head) or any("JobID" in text or signs.search(text.encode()) for text in texts)


def read(data: bytes, parsers: Sequence[ToolParser]) -> ToolOutput:
    """Returns the text's fullest interpretation, since a prefix or a wrapped line can be the tool's own layout."""
    return max(
        (_read(texts, parsers, is_a_bug_report(data)) for texts in _interpretations(data)),
        key=lambda output: output.size,
    )


def _interpretations(data: bytes) -> list[dict[str, str]]:
    """Returns the ways in which the text can be split up by its lines' labels, the likeliest first."""
    head, rest = unwrapped(data, iter(()))
    interpretations = []
    for raw in [data] if head is data else [b"".join([head, *rest]).replace(b"\n\n", b"\n"), data]:
        texts = lines.decode_all(raw).split("\n")
        candidates = (prefixes.detect(texts), prefixes.detect(texts, with_headers=True), _within_other_text(texts))
        for prefix in {prefix.regex: prefix for prefix in candidates if prefix.regex}.values():
            interpretations.append({label: "\n".join(own) for label, own in prefixes.by_speaker(texts, prefix).items()})
        interpretations.append({"": "\n".join(texts)})
    return interpretations


def _within_other_text(texts: list[str]) -> prefixes.Prefix:
    """Finds a prefix that only most lines have, as where a mail quotes pdsh's output."""
    labelled = [text for text in texts[:400] if prefixes.LABEL.match(text)]
    return prefixes.detect(labelled) if 2 * len(labelled) > len(list(filter(None, texts[:400]))) else prefixes.Prefix()


def _read(texts: dict[str, str], parsers: Sequence[ToolParser], bug_report: bool) -> ToolOutput:
    output = ToolOutput()
    for label, text in texts.items():
        devices = [device for parse, sign in parsers if compiled(sign).search(text) for device in parse(text)]
        named = compiled(_UNAME if bug_report else _PROMPT).search(text)
        host = named[1] if named else prefixes.host_in(label, len(texts.keys() - {""}) > 1)
        for device in devices:
            device.host = device.host or host
        output.devices += devices
        output.host = host if len(texts) == 1 else None
        if "JobID" in text[:START]:
            attempts, output.trouble = sacct_text.read(text)
            output.attempts += attempts
    return output
