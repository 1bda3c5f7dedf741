"""Tells a job's output from a system's log, another service's, a script, source code and settings."""

import os
import re
from collections.abc import Sequence

from harbor_slurm.model.digest import Digest
from harbor_slurm.parsers.errors.last_error import GENERAL, RELATED
from harbor_slurm.parsers.log_patterns.patterns import OF_A_JOB
from harbor_slurm.parsers.logs import sosreport
from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix

_SIGNS_OF_A_JOB = re.compile(
    r"NCCL|torch|Traceback \(most|srun: |slurmstepd|\[rank ?:? ?\d+\]|[Dd]eep[Ss]peed"
    r"|launch\.py|vllm|submitit|\bjax\b|mpirun|CUDA"
)
_OF_A_FAILED_JOB = re.compile(r"NCCL WARN|Traceback \(most|srun: error|slurmstepd: error|^\w+Error: ")
_DAEMONS = re.compile(
    r"systemd|slurm[cd]|munge|nvidia|nv-|ssh|cron|CRON|kube|docker|containerd|mmfs|dnf|cloud|user$|\w+d$"
)
_KERNELS_WORDS = re.compile(
    r"NVRM: |\w+ [0-9a-f]{4}:[0-9a-f]{2}:|(?:ACPI|usb|pci|audit|EXT4-fs|XFS|nvme|EDAC|mce|IPv6|x86/\w+)[: ]"
)
_SLURMS_DAEMON = re.compile(
    r"\[\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}\] (?:\[\d+\.\w+\] |_slurm_rpc|sched|slurm(?:ctl)?d |.*\bJobId=)"
)
_SERVICES_FILES = re.compile(
    r"(?:^|/)(?:var/log/(?!pods/|containers/|.*slurm-\d|.*\.(?:out|err)$)"
    r"|(?:dnf(?:\.\w+)?|hawkey|yum|dpkg|alternatives|cloud-init(?:-output)?|audit|auth|boot|anaconda|tuned|rhsm"
    r"|slurm(?:ctl|db)?d|munged|mariadb|mysqld?|opensm|Xorg\.\d|fabricmanager|nv-hostengine|nvidia-installer|mmfs"
    r"|kubelet|containerd|(?:nginx|httpd|apache|postgres|sssd|prometheus|grafana|docker)[\w.-]*"
    r"|\w+_exporter)\.log(?:[.-][\w.-]+)?$)"
)
_ENDINGS = {
    "a script": "sh bash zsh csh ksh sbatch slurm slrm pbs job sub mk smk nf wdl",
    "source code": "py pyi ipynb c cc cpp cxx h hpp cu cuh f f90 f95 f03 r jl go rs java scala pl pm rb lua js m",
    "data": "csv tsv xml html patch diff in inp lammps",
    "settings": "json yaml yml toml ini cfg conf config properties env mdp service",
}
_BY_ENDING = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}
_BY_NAME = {"makefile": "a script", "snakefile": "a script", "dockerfile": "a script", "readme": "documentation"}
_BY_NAME |= {"license": "documentation", "cmakelists": "a script", "slurm_script": "a script"}
_A_LAUNCHERS = re.compile(r"(?:srun|slurmstepd): error: |\[rank\d+\]: ?Traceback")
_OF_A_LOG = re.compile(r"(?i)\.(?:out|err|log|[oe]\d+|stdout|stderr)(?:\.\w+)?$")
_CODE = re.compile(
    r"\s*(?:#!|#SBATCH|#include|#define|import \w|from [\w.]+ import |def \w+\(|class \w+[(:]"
    r"|(?:export|module|source|set|cd|echo|srun|mpirun|return|raise|package|use|fn|func|call|subroutine|program"
    r"|library) ?[^\s:]|(?:el)?if\b.*(?::|then|\{)$|(?:fi|done|else:?|try:|end(?: \w+)*|esac|[{}\])];?)$|except\b.*:$"
    r"|for .*(?::|do|\{)$|[\w.\[\]]+ ?(?:=|<-|:=) ?\S|.*[;{\\]$|(?:print|[\w.]+\.\w+)\(.*\)$)"
)
_SETTING = re.compile(
    r"\s*(?:#|\[[\w. -]+\]$|---$|- \S|\"?[a-z_][\w.-]*\"?(?::$|: +(?:[\[{'\"].*[\]}'\"],?|\S+) *(?:#.*)?$| ?= ?\S)"
    r"|[\]{}\[],?$)"
)
_FROM_A_RUN = re.compile(
    r"Traceback \(most|\d\d:\d\d:\d\d[.,\]]|: line \d+: |^\W*(?:\w+: )?(?:[\w.]*Error|ERROR|FATAL|[Ff]atal|error"
    r"|panic)\b[^(=]*: |^Error in |^\++ \w|Segmentation fault|^Killed|\"(?:level|levelname|severity|log|MESSAGE)\" ?:"
)


def what_else(name: str, first_lines: Sequence[str]) -> str | None:
    """Returns what a text is if it is no log at all, such as "a script", and None if it may be a log."""
    base = os.path.basename(name).lower()
    stem, dot, ending = base.rpartition(".")
    if is_surely_a_jobs(first_lines):
        return None
    if kind := (_BY_ENDING.get(ending) if dot else None) or _BY_NAME.get(stem or base):
        is_json = any(line.lstrip().startswith(("{", '["', "[{")) or line == "[" for line in first_lines[:1])
        return kind if is_json or ending != "json" else None  # a log's records are plain text by now
    if re.search(r"(?:^|/)etc/", name) and not _OF_A_LOG.search(base):
        return "settings"
    sample = [line for line in first_lines if line.strip()][:300]
    if not sample or _OF_A_LOG.search(base):
        return None
    if any(_FROM_A_RUN.search(line) for line in sample if not (_CODE.match(line) or line.lstrip().startswith("#"))):
        return None
    if sample[0].startswith("#!"):
        return "a script"
    unquoted = (re.split(r"['\"#]", line)[0].partition(":")[2] for line in sample)
    if all(map(_SETTING.match, sample)) and not any(map(error_lines.error_in, unquoted)):
        return "settings"
    code = [line for line in sample if not line.lstrip().startswith(("# ", "//", "!"))]
    return (
        "source code" if len(code) > 2 and 3 * sum(bool(_CODE.match(line)) for line in code) >= 2 * len(code) else None
    )


def is_surely_a_jobs(first_lines: Sequence[str]) -> bool:
    """Whether a launcher's errors show that the text is a job's output, whatever its file is called."""
    return any(map(_A_LAUNCHERS.match, first_lines))


def is_named_as_a_log(name: str) -> bool:
    return bool(_OF_A_LOG.search(name))


def is_a_note(name: str, digest: Digest) -> bool:
    """Whether a text beside a job's logs is a document, a data set, or words of trouble that no program ended on."""
    if name.lower().endswith((".md", ".rst", ".tex", ".jsonl")):
        return not name.lower().endswith(".jsonl") or not digest.last
    hits = [hit for hit in digest.hits if hit.role != "context"]
    return bool(hits) and not is_named_as_a_log(name) and not digest.last and not any(hit.fatal for hit in hits)


def is_a_services_file(name: str) -> bool:
    return bool(_SERVICES_FILES.search(name))


def is_a_system_log(first_lines: Sequence[str], prefix: Prefix) -> bool:
    """Whether the first lines are those of the kernel or of system services, and not a job's."""
    sample = [line for line in first_lines if not re.match(r"$|-- | (?! *\d+: )", line)][:200]
    if any("nvidia-bug-report" in line for line in sample[:20]):
        return True
    every = [lines.of_system(line, prefix) for line in sample]
    parsed = [line for line in every if line.program]
    bare = [line.text for line in every if not line.program]
    if not sample or any(map(_OF_A_FAILED_JOB.search, bare)):
        return False
    if any(map(_SLURMS_DAEMON.match, sample)):
        return True
    of_a_job = any(_SIGNS_OF_A_JOB.search(line) and "NVRM" not in line for line in sample)
    if 2 * len(parsed) < len(sample):
        return not of_a_job and 2 * sum(bool(_KERNELS_WORDS.match(line.text)) for line in every) > len(sample)
    programs = {line.program or "" for line in parsed} - {"kernel"}
    if any(line.host for line in parsed) and programs:  # a job's output can come through the journal too
        others = {name for name in programs if not _DAEMONS.match(name)}
        alone = len(others) == 1 and all(line.program != "kernel" for line in parsed)
        return not (alone or any(line.program in others and _SIGNS_OF_A_JOB.search(line.text) for line in parsed))
    # A job may stamp its lines just as dmesg does, so a bare stamp needs the kernel's precision or vocabulary too.
    certain = any(re.search(r"kernel: |\d\.\d{6}\]|,\d+,\d+,\S*;", line.whole) for line in parsed)
    dated = any(
        line.uptime is not None or re.search(r"\[[A-Z][a-z]{2} ?[A-Z\d]|kern *:|\S,\d{6}[+-]", line.whole)
        for line in parsed
    )
    of_a_job = (
        of_a_job
        or any(error_lines.error_in(text) for text in bare if not re.search(r"[$#] |grep", text))
        or any(map(_ends_a_program, parsed))
    )
    return certain or (dated and not of_a_job)


def _ends_a_program(line: Line) -> bool:
    error = None if _KERNELS_WORDS.match(line.text) else error_lines.error_in(line.text)
    return bool(error and error.level > error_lines.Level.ERROR and not re.match(r"(?i)kernel|\[|\{", line.text))


def has_only_system_hits(digest: Digest) -> bool:
    """Whether a log that was read as a job's is only kernel lines that were pasted without their stamps."""
    of_job = [hit for hit in digest.hits if hit.name.startswith(OF_A_JOB) and hit.name != RELATED]
    of_system = any(not hit.name.startswith(OF_A_JOB) and hit.role == "cause" for hit in digest.hits)
    return of_system and all(hit.name in GENERAL and not hit.pattern and not hit.fatal for hit in of_job)


def may_be_the_kernels(name: str) -> bool:
    """Whether a system log with this name may hold the kernel's messages."""
    is_anothers = is_a_services_file(name) or sosreport.root_of(name) is not None
    return not is_anothers or bool(re.search(r"dmesg|kern|messages|syslog|journal|kmsg", os.path.basename(name)))
