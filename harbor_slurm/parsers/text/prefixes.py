"""Recognises what tools put before each line of another program's output: well-known labels, and any other prefix."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harbor_slurm.parsers.text import stamps

RFC_3339 = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)"
# A digit tells a host from `srun: `, and these tell it from a program or a device that names itself.
_PROGRAMS = (
    r"(?:python|perl|ruby|lua|pip|mlx|hdf|h|bzip|cp|md|sha|ld|lib[a-z]*|psm|s|ext)\d|[\w.-]*\.(?:py|sh|x|exe|so)\b"
    r"|(?:rank|task|worker|proc|thread|cuda|device)[_-]?\d|gpu\d:|slurmstepd-|nvidia-"
    r"|(?:eth|ib|bond|nvme|ata|en[ops]|virbr|docker)\d"
)
_OF_A_RUNTIME = rf"{RFC_3339} std(?:out|err) [PF](?: |$)"
_OF_OPEN_MPI = r"\[[\w@.-]+,\d{1,7}\] ?<std(?:out|err)>:"
_A_HOSTS_LABEL = rf"^(?:[ >]*|\d+:? ?|\S+Z |\[\S+\] )(?!{_PROGRAMS})[a-z][a-z_.-]*\d[a-z0-9_.-]*:(?: |$)"
LABEL = re.compile(
    r"\s*(?:(?P<task>\d{1,6}):(?: |$|(?!\d))|\[default(?P<local_rank>\d{1,4})\]:|\[rank:? ?(?P<rank>\d{1,7})\]:? ?"
    r"|rank(?P<plain_rank>\d{1,7}): "
    r"|\[[\w@.-]+,(?P<mpi>\d{1,7})\] ?<std(?:out|err)>: ?|\[\d+\] |\(\w[\w. =]* pid=\d+[^)]*\) ?|>(?: |$)"
    rf"|{_OF_A_RUNTIME}|\[pod/[^\] ]+\] "
    rf"|(?!{_PROGRAMS})(?P<host>[a-z][a-z_.-]*\d[a-z0-9_.-]*):(?: |$))",
    re.A,
)
_GREPS_NUMBER = re.compile(r"\d{1,9}[:-]")
_DATE_OR_CLOCK = re.compile(r"\d{4}-\d\d-\d\d|\d\d-\d\d[ -]|\d\d:\d\d:\d\d(?!:)")
_TOKEN = re.compile(r"[\w.@/+-]+| +|.", re.A)
_OF_THE_MESSAGE = re.compile(r"(?i)err(?:or)?$|fatal|warn|info|debug|crit|exception|panic|abort|fail|nvrm|^[IWEF]\d{3}")
_DIGITS = re.compile(r"\d+")
_A_TIME = re.compile(r"\S*(?:\d:\d\d|\d\.\d{3}|\d{9}|\d{4}-\d\d-\d\d)\S*|\bstd(?:out|err) [PF]\b")
_STAMPED = re.compile(rf"{RFC_3339} ")
_ONE_NAME = re.compile(r"\W*(?:\w+@)?([A-Za-z][\w.-]{0,63})\W+(?:(?:out|err): )?", re.A)
SAMPLE, LONGEST, NEARLY_ALL = 200, 160, 0.9


@dataclass(frozen=True)
class Prefix:
    """What nearly every line of one file begins with."""

    regex: re.Pattern[str] | None = None
    numbered: bool = False  # by `grep -n`, whose numbers are no tasks'
    hides_times: bool = False  # it has a collector's time, and the lines have their own
    names_hosts: bool = True  # `name3: ` is on enough lines to be pdsh's label, and not a program's own name
    varies: bool = False  # so it tells several speakers apart

    def end(self, line: str) -> int:
        """Returns the offset at which the prefix ends in this line."""
        match = self.regex and self.regex.match(line)
        return match.end() if match else 0

    def start_of_own(self, line: str) -> int:
        """Returns the offset past the part of the line that the program certainly did not print."""
        match = (self.numbered and _GREPS_NUMBER.match(line)) or (self.hides_times and _STAMPED.match(line))
        return match.end() if match else 0


def detect(lines: Sequence[str], with_headers: bool = False) -> Prefix:
    """Finds the prefix of a log's first lines. With `with_headers`, a logger's level may be part of it."""
    sample = [line[:LONGEST] for line in lines if line and line != "--"][:SAMPLE]
    hosts = sum(bool(re.search(_A_HOSTS_LABEL, line)) for line in sample)
    return replace(_detect(sample, with_headers), names_hosts=hosts >= 3 or 2 * hosts > len(sample))


def _is_numbered(sample: list[str]) -> bool:
    numbers = [int(match[0][:-1]) for line in sample if (match := _GREPS_NUMBER.match(line))]
    rise = bool(sample) and len(numbers) == len(sample) and numbers == sorted(set(numbers))
    return rise and not _DATE_OR_CLOCK.match(sample[0]) and not all(re.match(r"\d+:(?: |$)", line) for line in sample)


def _detect(sample: list[str], with_headers: bool) -> Prefix:
    if _is_numbered(sample):
        return Prefix(_GREPS_NUMBER, numbered=True)
    if known := next((form for form in (_OF_A_RUNTIME, _OF_OPEN_MPI) if sample and re.match(form, sample[0])), None):
        template = known
    elif len(set(sample)) < 2 or not (template := _template([_TOKEN.findall(line) for line in sample], with_headers)):
        return Prefix()
    regex = re.compile(template, re.A)
    hides_times = any(_STAMPED.match(line) and stamps.find(line[20:]) for line in sample)
    speakers = {speaker(match[0]) for line in sample if (match := regex.match(line))}
    names = {match[0] for speaker in speakers if (match := re.search(r"\w[\w./-]*", speaker))}
    counts_lines = len(speakers) > max(NEARLY_ALL * len(sample), 8) and not any(
        LABEL.fullmatch(speaker) for speaker in speakers
    )
    return Prefix(regex, hides_times=hides_times, varies=len(names) > 1 and not counts_lines)


def speaker(label: str) -> str:
    """Returns a label without its times, which leaves what is the same on all of one process's lines."""
    own = _A_TIME.sub("", label).strip()
    return f"{own} " if own else ""


def _template(rows: list[list[str]], with_headers: bool) -> str:
    """Builds a regex for the prefix, token by token while the lines agree, and cuts it back to where one can end."""
    needed, parts, whole = NEARLY_ALL * len(rows), [r" *"], 0
    rows = [row[1:] if row[0].isspace() else row for row in rows]
    after_a_label, loose, tabbed = False, False, ""
    for at in range(LONGEST):
        tokens = [row[at] if at < len(row) else " " * (at == len(row)) for row in rows]
        kind, agree = Counter(map(_kind, tokens)).most_common(1)[0]
        if kind == "\t" and agree + sum(len(row) == at for row in rows) >= needed:
            tabbed = tabbed or "".join(parts) + r"(?:\t|$)"  # any further one is indentation, unless a time follows
        if agree < needed or not kind:
            break
        kept = [(row, token) for row, token in zip(rows, tokens, strict=True) if _kind(token) == kind]
        rows, tokens = [row for row, _ in kept], [token for _, token in kept]
        if kind == " ":
            if after_a_label:
                whole = len(parts)
            parts.append(" +")
        elif kind == "word":
            if not with_headers and any(map(_OF_THE_MESSAGE.search, tokens)):
                break
            shapes = {_DIGITS.sub("0", token) for token in tokens}
            if len(shapes) > 1 and loose:  # two words that vary are a sentence
                break
            loose = loose or len(shapes) > 1
            after_a_label = len(shapes) == 1 and not loose and bool(_DIGITS.search(tokens[0]) or whole)
            parts.append(re.escape(shapes.pop()).replace("0", r"\d+") if len(shapes) == 1 else r"[\w.@/+-]+")
        else:
            parts.append(re.escape(kind))
            after_a_label, loose = kind not in "([{<'\"=", False
            whole = len(parts) if kind in "|>]:" else whole
    template = "".join(parts[:whole]) + " ?" if whole else ""
    return template if not tabbed or r"\d+:\d+" in template[len(tabbed) - 8 :] else tabbed


def _kind(token: str) -> str:
    return (
        " " if token[:1] == " " else "word" if token[:1].isalnum() or len(token) > 1 or token in {*"_.@/+-"} else token
    )


def host_in(label: str, among_others: bool) -> str | None:
    """Returns the host that a label names. A pdsh label is one; another name is only if it tells processes apart."""
    at, host = 0, None
    while match := LABEL.match(label, at):
        at, host = match.end(), host or match["host"]
    name = _ONE_NAME.fullmatch(label[at:])
    return host or (name[1] if name and (among_others or label[at:] == f"{name[1]}: ") else None)


def by_speaker(lines: Sequence[str], prefix: Prefix) -> dict[str, list[str]]:
    """Sorts interleaved lines by their labels, and takes the labels off."""
    texts: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        end = prefix.end(line)
        label = speaker(line[prefix.start_of_own(line) : end])
        texts[label if prefix.varies or LABEL.fullmatch(label) else ""].append(line[end:])
    return texts
