"""Checks that this host's hooks can run. It reads them, and never calls them."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.schedulers.setup import HostFacts, SetupProblem
from harbor_slurm.schedulers.slurm.setup.hooks import Hooks
from harbor_slurm.schedulers.slurm.setup.site import HOOK_KEYS
from harbor_slurm.util.errors import BadInput

_AGAIN = "Run `harbor init` again, and copy its folder to every host."


def problems(folder: Path, host: HostFacts) -> Iterator[SetupProblem]:
    """Yields each problem once, with the names of all the hooks that have it."""
    fresh = Hooks(folder).texts()
    hooks: dict[SetupProblem, list[str]] = defaultdict(list)
    for name in HOOK_KEYS:
        for problem in _problems_of(folder / "hooks" / name, fresh[name], host):
            hooks[problem].append(name)
    for problem, names in hooks.items():
        yield problem._replace(summary=f"{', '.join(names)} in {folder}/hooks: {problem.summary}")


def _problems_of(path: Path, fresh: str, host: HostFacts) -> Iterator[SetupProblem]:
    """Checks one hook. `fresh` is the text that this release would write."""
    try:
        text = os.fsdecode(path.read_bytes())
    except PermissionError:
        yield SetupProblem("unchecked", "you may not read the file.")
        return
    except OSError as error:
        yield SetupProblem("fault", f"{error.strerror}. Slurm drains a node whose Prolog or Epilog is missing.", _AGAIN)
        return
    if not path.stat().st_mode & 0o111:
        yield SetupProblem("fault", "not executable.", f"chmod 755 {path.parent}/*")
    if not text.startswith("#!") or "\r" in text.partition("\n")[0]:
        yield SetupProblem("fault", "the first line is damaged, as by Windows line ends.", f"Delete the file. {_AGAIN}")
        return
    try:
        config.refuse_if_others_can_write(str(path))
    except BadInput as error:
        yield SetupProblem(
            "fault", "Slurm runs this as root, and others can change it.", str(error).partition(". Run: ")[2]
        )
    for python in _value(text, "python"):
        if not os.access(python, os.X_OK):
            yield SetupProblem("fault", f"{python} cannot be run here.", f"Install Harbor there. Or: {_AGAIN}")
    for file in _value(text, "config"):
        if not os.path.exists(file):
            yield SetupProblem("fault", f"the settings are sought in {file}, which is not there.", _AGAIN)
    # The controller's scripts need not be on a node, nor a node's on the controller.
    if path.name != "job-end" and (node := host.node_name()):
        yield from _on_a_node(text, node)
    own = {line for line in fresh.partition("\n\n")[2].splitlines() if not line.startswith("run_site_scripts()")}
    if not own <= set(text.splitlines()):
        yield SetupProblem(
            "warning", "edited, or written by another release.", f"{_AGAIN} Beside an edited hook it leaves NAME.new."
        )


def _on_a_node(text: str, name: str) -> Iterator[SetupProblem]:
    only = " ".join(_value(text, "only_nodes")).split()
    if only and name not in only:
        yield SetupProblem("warning", f"`harbor init --only` left {name} out.", "Run `harbor init` without --only.")
    for script in _value(text, "site_scripts"):
        if re.fullmatch(r"/[^*?\[]*", script) and os.geteuid() == 0 and not os.access(script, os.X_OK):
            yield SetupProblem(
                "fault", f"your own {script} cannot be run.", "Put it back, or edit site_scripts in the hook."
            )


def _value(text: str, variable: str) -> list[str]:
    """Returns the words that a hook's head assigns to this variable."""
    match = re.search(rf"^{variable}=\(?(.*?)\)?$", text, re.M)
    try:
        return shlex.split(match[1]) if match else []
    except ValueError:
        return []
