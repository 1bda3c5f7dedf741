"""Whether this host's hooks can run. They are read, and never called."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.agent import state
from harbor_slurm.features.doctor.api import Check, Status
from harbor_slurm.features.doctor.probes import or_else
from harbor_slurm.features.install.hooks import Hooks
from harbor_slurm.features.install.site import HOOK_KEYS
from harbor_slurm.util.errors import BadInput

Trouble = tuple[Status, str, str]
_AGAIN = "Run `harbor init` again, and copy its folder to every host."


def checks(folder: Path) -> Iterator[Check]:
    fresh = Hooks(folder).texts()
    hooks: dict[Trouble, list[str]] = defaultdict(list)
    for name in HOOK_KEYS:
        for trouble in _troubles(folder / "hooks" / name, fresh[name]):
            hooks[trouble].append(name)
    found = (
        Check("hooks", status, f"{', '.join(names)} in {folder}/hooks: {words}", fix or None)
        for (status, words, fix), names in hooks.items()
    )
    return or_else(found, Check("hooks", "ok", f"Those in {folder}/hooks can run, and are of this release."))


def _troubles(path: Path, fresh: str) -> Iterator[Trouble]:
    try:
        text = os.fsdecode(path.read_bytes())
    except PermissionError:
        yield "unchecked", "you may not read the file.", ""
        return
    except OSError as error:
        yield "fault", f"{error.strerror}. Slurm drains a node whose Prolog or Epilog is missing.", _AGAIN
        return
    if not path.stat().st_mode & 0o111:
        yield "fault", "not executable.", f"chmod 755 {path.parent}/*"
    if not text.startswith("#!") or "\r" in text.partition("\n")[0]:
        yield "fault", "the first line is damaged, as by Windows line ends.", f"Delete the file. {_AGAIN}"
        return
    try:
        config.refuse_if_others_can_write(str(path))
    except BadInput as error:
        yield "fault", "Slurm runs this as root, and others can change it.", str(error).partition(". Run: ")[2]
    for python in _value(text, "python"):
        if not os.access(python, os.X_OK):
            yield "fault", f"{python} cannot be run here.", f"Install Harbor there. Or: {_AGAIN}"
    for file in _value(text, "config"):
        if not os.path.exists(file):
            yield "fault", f"the settings are sought in {file}, which is not there.", _AGAIN
    if path.name != "job-end":  # the controller's scripts need not be on a node, nor a node's on the controller
        yield from _on_a_node(text)
    own = {line for line in fresh.partition("\n\n")[2].splitlines() if not line.startswith("run_site_scripts()")}
    if not own <= set(text.splitlines()):
        yield "warning", "edited, or written by another release.", f"{_AGAIN} Beside an edited hook it leaves NAME.new."


def _on_a_node(text: str) -> Iterator[Trouble]:
    try:
        node_dir = state.NodeDir(config.load().state_dir)
    except BadInput:
        return
    if not os.path.isdir(node_dir.root):
        return
    only, name = " ".join(_value(text, "only_nodes")).split(), node_dir.node_name()
    if only and name not in only:
        yield "warning", f"`harbor init --only` left {name} out.", "Run `harbor init` without --only."
    for script in _value(text, "site_scripts"):
        if re.fullmatch(r"/[^*?\[]*", script) and os.geteuid() == 0 and not os.access(script, os.X_OK):
            yield "fault", f"your own {script} cannot be run.", "Put it back, or edit site_scripts in the hook."


def _value(text: str, variable: str) -> list[str]:
    found = re.search(rf"^{variable}=\(?(.*?)\)?$", text, re.M)
    try:
        return shlex.split(found[1]) if found else []
    except ValueError:
        return []
