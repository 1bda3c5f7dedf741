"""`harbor init`: writes the files, and overwrites none that a person has edited."""

import hashlib
import os
import re
from pathlib import Path

import msgspec

from harbor_slurm import config, hostlist
from harbor_slurm.errors import BadInput
from harbor_slurm.install import site
from harbor_slurm.install.files import Plan
from harbor_slurm.node.state import recall, write_atomically

MANIFEST = ".init.v1.json"


class _Manifest(msgspec.Struct):
    """What the last run wrote, and the site's lines, which by the next run have left slurm.conf."""

    digests: dict[str, str] = {}
    site: dict[str, list[str]] = {}
    server: str | None = None
    slurm_conf: str | None = None


def install(directory: str, server: str | None, slurm_conf: str | None, only: str | None) -> str:
    folder = Path(os.path.abspath(directory))
    if not re.fullmatch(r"[\w/.+@:=,~-]+", str(folder)):
        raise BadInput(f"--dir: slurm.conf cannot name {directory!r}; use a path without spaces or special signs")
    try:
        config.Settings(server=server)
    except ValueError as error:
        raise BadInput(f"--{error}") from None
    manifest = recall(str(folder / MANIFEST), _Manifest) or _Manifest()
    remembered = manifest.slurm_conf if manifest.slurm_conf and os.path.isfile(manifest.slurm_conf) else None
    found = site.find_slurm_conf(slurm_conf or remembered)
    if found and os.path.realpath(found) == os.path.realpath(folder / "slurm.conf"):
        raise BadInput(f"--dir: {folder} holds Slurm's own slurm.conf; give Harbor a folder of its own")
    lines = site.lines_of(found, folder / "slurm.conf") if found else []
    plan = Plan(folder, server or manifest.server, found, hostlist.expand(only or ""), manifest.site, {})
    theirs = _adopt(plan, lines)
    manifest.server, manifest.slurm_conf = plan.server, str(found) if found else None

    os.umask(0o022)
    try:
        report = [_write(folder, name, text, manifest) for name, text in plan.files().items()]
        write_atomically(str(folder / MANIFEST), msgspec.json.encode(manifest), 0o644)
    except OSError as error:
        raise BadInput(f"cannot write to {error.filename or folder}: {error.strerror}") from None
    return "\n".join([*report, *_warnings(plan, server), "", *_next_steps(plan, theirs)]) + "\n"


def _adopt(plan: Plan, lines: list[site.Line]) -> list[site.Line]:
    """Notes the site's scripts in the plan, and returns the lines that Harbor's replace."""
    ours = os.path.realpath(plan.folder / "hooks")
    theirs = [line for line in lines if os.path.realpath(os.path.dirname(line.value)) != ours]
    every_line = bool(theirs) and site.runs_every_line()
    for key in {line.key for line in theirs}:
        same = [line for line in theirs if line.key == key]
        repeats = every_line and key in site.REPEATABLE
        earlier = plan.site.get(key, []) if repeats else []
        plan.site[key] = list(dict.fromkeys(earlier + [line.value for line in (same if repeats else same[-1:])]))
        if repeats and plan.slurm_conf:  # by name alone where it can be, since a configless node keeps it elsewhere
            files = [line.file.removeprefix(f"{plan.slurm_conf.parent}/") for line in same]
            plan.files_with_site_lines[key] = list(dict.fromkeys(files))
    pasted = set(plan.files()["slurm.conf"].splitlines()) if len(theirs) < len(lines) else set()
    return [line for line in theirs if f"{line.key}={line.value}" not in pasted and line.key != "MailProg"]


def _write(folder: Path, name: str, text: str, manifest: _Manifest) -> str:
    path, data = folder / name, os.fsencode(text)
    mode = 0o755 if name.startswith("hooks/") else 0o644
    path.parent.mkdir(parents=True, exist_ok=True)
    present = path.read_bytes() if path.exists() else None
    if present is not None and present != data and hashlib.sha256(present).hexdigest() != manifest.digests.get(name):
        if name == "harbor.yaml":
            return f"kept      {path} (edited)"
        write_atomically(f"{path}.new", data, 0o644)
        return f"kept      {path} (edited; the new text is in {path.name}.new)"
    manifest.digests[name] = hashlib.sha256(data).hexdigest()
    write_atomically(str(path), data, mode)  # by rename, as a hook may be running
    return f"{'unchanged' if present == data else 'wrote':<10}{path}"


def _warnings(plan: Plan, server: str | None) -> list[str]:
    try:
        settings = config.load(str(plan.folder / "harbor.yaml"))
    except BadInput as error:
        return [f"warning   {error}"]
    if server and settings.server != server:
        return [f"warning   harbor.yaml was edited, so set this there yourself:  server: {server}"]
    plan.server = settings.server
    return []


def _next_steps(plan: Plan, theirs: list[site.Line]) -> list[str]:
    folder = plan.folder
    steps = [
        f"The hooks also run your {key}: {', '.join(plan.site[key])}"
        for key in site.HOOK_KEYS.values()
        if key in plan.site
    ]
    if not plan.slurm_conf:
        steps.append("No slurm.conf was found. If yours has hooks of its own, run this again with --slurm-conf FILE.")
    steps += ["", "Next:"] if steps else ["Next:"]
    steps += [
        f"1. Copy {folder} to the same place on every node, the controller and the login nodes.",
        "   A node needs the hooks even where Harbor is not installed: a missing Prolog drains it.",
        f"2. Add the lines of {folder}/slurm.conf to {plan.slurm_conf or 'slurm.conf'}"
        + (", and comment out:" if theirs else "."),
        *(f"     {line.file}:{line.number}: {line.key}={line.value}" for line in theirs),
        "3. Restart slurmctld, then run `scontrol reconfigure`.",
        f"4. On each node:  systemctl enable --now {folder}/systemd/harbor-record.service",
    ]
    if plan.server:
        steps.append(f"   On the server: systemctl enable --now {folder}/systemd/harbor-serve.service")
    if str(folder / "harbor.yaml") != config.DEFAULT_PATH:
        steps.append(f"5. Commands find this configuration with:  export HARBOR_CONFIG={folder}/harbor.yaml")
    return [*steps, "", *_options(plan)]


def _options(plan: Plan) -> list[str]:
    units, theirs = plan.folder / "systemd", plan.site.get("MailProg")
    return [
        "If you want them:",
        "- The summary by mail each morning. Set `mail` in harbor.yaml, and on one host:",
        f"    systemctl link {units}/harbor-summary.service && systemctl enable --now {units}/harbor-summary.timer",
        "- The diagnosis in Slurm's mail about a failed job. In slurm.conf"
        + (f", in place of {theirs[-1]}, which still sends it:" if theirs else ":"),
        f"    MailProg={plan.folder}/hooks/mail",
        "- Each verdict in sacct's AdminComment. Set `admin_comment: true` in harbor.yaml, and on one host:",
        f"    systemctl enable --now {units}/harbor-annotate.service",
    ]
