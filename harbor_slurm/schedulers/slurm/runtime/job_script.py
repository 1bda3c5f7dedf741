"""Finds the files to which a job's commands send output, since a step that fails at once is never seen in /proc.

This runs only as the job's owner, and calls Slurm only under a claim.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

from harbor_slurm.schedulers.runtime import TORCHRUNS_LOGS, JobEvent, LogPaths, LogSources, NamedLog
from harbor_slurm.schedulers.slurm import sacct, srun_line
from harbor_slurm.schedulers.slurm.programs import run
from harbor_slurm.util.disk import open_regular
from harbor_slurm.util.errors import HarborError

LONGEST_SCRIPT = 256 << 10
MOST_STEPS = 32
_TOKEN = re.compile(r"""(?<!\S)#.*|&>>?|\d?>[>&|]?|[|;&()<\n]|(?:"[^"\n]*"|'[^'\n]*'|[^\s|;&()<>])+""")
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}$]*)|[^}]*)\}|\$(\w+|\$)")
_SUBSTITUTION = re.compile(r"\$\(\([^()]*\)\)|\$\([^()]*\)|`[^`]*`")
_KEYWORDS = ("then", "else", "do", "{", "!", "time", "if", "elif", "while", "until")
_OF_A_TASK = dict.fromkeys(("SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "RANK", "LOCAL_RANK"), "%t")
_SLURMS = {"SLURM_JOB_ID": "%j", "SLURM_JOBID": "%j", "SLURM_JOB_NAME": "%x", "SLURMD_NODENAME": "%N", "USER": "%u"}
_SLURMS |= {"SLURM_ARRAY_JOB_ID": "%A", "SLURM_ARRAY_TASK_ID": "%a", **_OF_A_TASK}


@dataclass
class _Accounting:
    """What sacct knows of a job."""

    workdir: str = ""
    start: int | None = None
    values: dict[str, str] = field(default_factory=dict)  # of the fields in a file's name
    commands: dict[str, str] = field(default_factory=dict)  # by step; the job's own is under ""
    failed_steps: list[str] = field(default_factory=list)


def find_logs(
    event: JobEvent, paths: LogPaths | None, home: str, ask_for_script: bool, ask_for_steps: bool
) -> LogSources:
    """Reads the job's script and its steps' command lines, and returns the files that they name."""
    script = _script(paths.command, paths.submitted) if paths else ""
    if paths and paths.patterns and not script and ask_for_script:
        script = _slurms_copy(event.job)
    accounting, error = _Accounting(), ""
    if ask_for_steps:
        try:
            accounting = _accounting(event.job)
        except HarborError as failure:
            error = str(failure)
    workdir = paths.workdir if paths else accounting.workdir or event.workdir
    appends = _appends(event.config, f"{script}\n{accounting.commands.get('', '')}")
    named = named_in(script, accounting.commands, workdir, home)
    return LogSources(workdir, accounting.start, accounting.values, len(accounting.failed_steps), appends, named, error)


def _appends(slurm_conf: str, request: str) -> bool:
    """Returns whether Slurm appends to the output files, by the job's own request or else by the site's default."""
    if mode := re.search(r"--open-mode[= ]+[\"']?([aAtT])", request):
        return mode[1] in "aA"
    with suppress(OSError), open(slurm_conf, errors="replace") as settings:
        return bool(re.search(r"(?im)^\s*JobFileAppend\s*=\s*1", settings.read()))
    return False


def _accounting(job: str) -> _Accounting:
    """Asks sacct for the job's steps.

    Command lines often hold secrets, so the node asks for them and not the server.
    """
    accounting = _Accounting()
    fields = ("JobID", "JobName", "WorkDir", "SubmitLine", "Start", "State", "JobIDRaw")
    for row in sacct.query(fields, ["-j", job], 10):
        number, _, step = row["JobIDRaw"].partition(".")
        if number == job and not step:  # a later attempt's record follows an earlier one's
            if start := sacct.epoch(row["Start"]):
                array, _, task = row["JobID"].partition("_")
                values = {"x": row["JobName"]} | ({"A": array, "a": task} if task else {"A": number})
                values = values if row["WorkDir"] else {}  # for some seconds, 22.05 has only a stand-in for the job
                accounting = _Accounting(row["WorkDir"], start, values, {"": row["SubmitLine"]})
        elif number == job and step.isdecimal():
            accounting.commands[step] = row["SubmitLine"]
            accounting.failed_steps += [step] * (row["State"] not in ("COMPLETED", "RUNNING"))
    kept = {"", *accounting.failed_steps[-MOST_STEPS:], *list(accounting.commands)[-MOST_STEPS:]}
    accounting.commands = {step: command for step, command in accounting.commands.items() if step in kept}
    return accounting


def _script(command: str, submitted: float) -> str:
    """Returns the script at `command`, which may have arguments.

    One that was edited since the submission gives nothing.
    """
    for path in (command, command.partition(" ")[0]):
        with suppress(OSError):
            file, info = open_regular(path)
            with file:
                return file.read(LONGEST_SCRIPT).decode(errors="replace") if info.st_mtime < submitted + 1 else ""
    return ""


def _slurms_copy(job: str) -> str:
    """Asks Slurm for a script that is in no file, as with `--wrap`."""
    with suppress(HarborError):
        return run(["scontrol", "write", "batch_script", job, "-"], 5)[:LONGEST_SCRIPT]
    return ""


def named_in(script: str, commands: dict[str, str], workdir: str, home: str) -> list[NamedLog]:
    """Returns the files that the steps' commands name, and then the script's.

    A subshell's `cd` does not last, so a relative name is tried in each folder that the script has entered.
    """
    variables = _SLURMS | {"HOME": home, "SLURM_SUBMIT_DIR": workdir, "PWD": workdir}
    folders, in_the_script, depth = [workdir], list[NamedLog](), 0

    def in_each_folder(words: list[str]) -> Iterator[NamedLog]:
        for named, folder in product(_outputs(words), dict.fromkeys(folders[::-1])):
            pattern = os.path.join(folder, named.pattern)
            yield replace(named, pattern=re.sub(r"\$+", "%*", pattern), guessed="$" in pattern)

    for words, opens in _commands(script, variables):
        if words[:1] in (["cd"], ["pushd"]) and words[1:] and "$" not in words[1]:
            variables["PWD"] = os.path.join(folders[-1], words[1])
            folders = [workdir, *folders[1:][-2:], variables["PWD"]]
        in_the_script += [replace(named, conditional=depth > 0) for named in in_each_folder(words)]
        depth += opens
    of_steps = [
        replace(named, step=step)
        for step, command in reversed(commands.items())
        for words, _ in (_commands(command, dict(variables)) if step else ())
        for named in in_each_folder(words)
    ]
    return [named for named in dict.fromkeys(of_steps + in_the_script) if not re.match("/dev/(?!shm/)", named.pattern)]


def _commands(text: str, variables: dict[str, str]) -> Iterator[tuple[list[str], int]]:
    """Yields each simple command's words, with `$` for what is not known, and how many `if` or `case` it opens."""
    words, opens = list[str](), 0
    for token in [*_TOKEN.findall(_SUBSTITUTION.sub("$$", text.replace("\\\n", " "))), "\n"]:
        opens += 0 if words else (token in ("if", "case")) - (token in ("fi", "esac"))
        if token in tuple("|;&()\n"):
            yield words, opens
            words, opens = [], 0
        elif token[0] != "#" and (words or token not in _KEYWORDS):
            word = re.sub("[\"']", "", token)
            word = _VARIABLE.sub(lambda match: variables.get(match[1] or match[3]) or match[2] or "$", word)
            word = re.sub("^~(?=/|$)", lambda _: variables["HOME"], word[:4096])
            if words in ([], ["export"], ["local"]) and (assigned := re.fullmatch(r"(\w+)=(.*)", word)):
                variables[assigned[1]] = assigned[2]
            else:
                words.append(word)


def _outputs(words: list[str]) -> Iterator[NamedLog]:
    """Yields the files that one command writes its output to: by srun, tee, a redirection or torchrun."""
    programs = [os.path.basename(word) for word in words] or [""]
    if "srun" in programs:
        options = list(srun_line.options(words[programs.index("srun") + 1 :]))
        appends = ("open-mode", "append") in options
        yield from (
            NamedLog(name, appends, True) for option, name in options if option in ("o", "e", "output", "error")
        )
    if programs[0] == "tee":
        yield from (NamedLog(name, bool({"-a", "--append"} & set(words))) for name in words[1:] if name[:1] not in "->")
    elif programs[0] not in ("echo", "printf", "cat", "date"):
        redirected = [(name, sign) for sign, name in pairwise(words) if re.fullmatch(r"[&12]?>[>&|]?", sign)]
        yield from (NamedLog(name, ">>" in sign) for name, sign in redirected if not name.isdecimal())
    line = " ".join(words)
    if re.search(r"torchrun |torch\.distributed\.run ", line) and re.search(r" (?:--redirects|--tee|-r|-t)[= ]", line):
        folder = re.search(r" --log[-_]dir[= ](\S+)", line)
        yield NamedLog(os.path.join(folder[1] if folder else "/tmp/torchelastic_%*", TORCHRUNS_LOGS))
