"""`harbor init`: fits the files to the site, and writes them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.install import account, advice, first_settings, site
from harbor_slurm.features.install.folder import SETTINGS, Folder
from harbor_slurm.features.install.hooks import Hooks
from harbor_slurm.features.install.units import SERVER, Units
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput


def install(directory: str, server: str | None, slurm_conf: str | None, only: str | None) -> str:
    folder = Folder(Path(os.path.abspath(directory)))
    if not re.fullmatch(r"[\w/.+@:=,~-]+", str(folder.path)):
        raise BadInput(f"--dir: slurm.conf cannot name {directory!r}; use a path without spaces or special signs")
    try:
        config.Settings(server=server)
    except ValueError as error:
        raise BadInput(f"--{error}") from None
    manifest, found = folder.manifest, _find_slurm_conf(folder, slurm_conf)
    manifest.server, manifest.slurm_conf = server or manifest.server, str(found) if found else None
    manifest.only = _only(folder) if only is None else "" if only.upper() == "ALL" else only
    hooks = Hooks(folder.path, found, hostlist.expand(manifest.only), manifest.site)
    theirs = _adopt(hooks, site.lines_of(found, folder.path / "slurm.conf") if found else [])

    os.umask(0o022)
    try:
        first = first_settings.choose(folder.path / SETTINGS, manifest.server)
        report = [folder.write(SETTINGS, first_settings.text(first))]
        try:
            settings = config.load(str(folder.path / SETTINGS))
            warnings, is_known = advice.warnings(folder.path, settings, server), True
        except BadInput as error:
            settings, warnings, is_known = first, [str(error)], False
        report.append(folder.write("slurm.conf", hooks.slurm_lines()))
        report += [folder.write(f"hooks/{name}", text, 0o755) for name, text in hooks.texts().items()]
        report += _write_services(folder, settings, found, is_known)
        folder.save_manifest()
    except OSError as error:
        raise BadInput(f"cannot write to {error.filename or folder.path}: {error.strerror}") from None
    if manifest.only:
        report.append(f"The hooks record on {manifest.only} only. To record everywhere: harbor init --only ALL")
    report += [f"warning   {warning}" for warning in warnings]
    return "\n".join([*report, "", *advice.next_steps(hooks, settings, theirs)]) + "\n"


def _only(folder: Folder) -> str:
    """As the last run had it. Where its manifest does not tell, the Prolog that it wrote does."""
    if folder.manifest.only is not None:
        return folder.manifest.only
    with suppress(OSError):
        prolog = (folder.path / "hooks/prolog").read_text(errors="replace")
        if found := re.search(r"^only_nodes='?([\w. -]*)'?$", prolog, re.M):
            return hostlist.compress(found[1].split())
    return ""


def _find_slurm_conf(folder: Folder, given: str | None) -> Path | None:
    last = folder.manifest.slurm_conf
    found = site.find_slurm_conf(given or (last if last and os.path.isfile(last) else None))
    if found and os.path.realpath(found) == os.path.realpath(folder.path / "slurm.conf"):
        raise BadInput(f"--dir: {folder.path} holds Slurm's own slurm.conf; give Harbor a folder of its own")
    return found


def _adopt(hooks: Hooks, lines: list[site.Line]) -> list[site.Line]:
    """Notes the site's scripts in the hooks, and returns the lines that Harbor's replace."""
    ours = os.path.realpath(hooks.folder / "hooks")
    theirs = [line for line in lines if os.path.realpath(os.path.dirname(line.value)) != ours]
    every_line = bool(theirs) and site.runs_every_line()
    for key in {line.key for line in theirs}:
        same = [line for line in theirs if line.key == key]
        repeats = every_line and key in site.REPEATABLE
        earlier = hooks.site.get(key, []) if repeats else []
        hooks.site[key] = list(dict.fromkeys(earlier + [line.value for line in (same if repeats else same[-1:])]))
        if repeats and hooks.slurm_conf:  # by name alone where it can be, since a configless node keeps it elsewhere
            files = [line.file.removeprefix(f"{hooks.slurm_conf.parent}/") for line in same]
            hooks.files_with_site_lines[key] = list(dict.fromkeys(files))
    pasted = set(hooks.slurm_lines().splitlines()) if len(theirs) < len(lines) else set()
    return [line for line in theirs if f"{line.key}={line.value}" not in pasted and line.key != "MailProg"]


def _write_services(folder: Folder, settings: config.Settings, conf: Path | None, is_known: bool) -> Iterator[str]:
    """Where harbor.yaml cannot be read, the settings are a guess, and the server's unit stays as it is."""
    units = Units(folder.path, settings, slurm_conf=conf, slurm_commands=site.unusual_folder_of_commands())
    for name, text in units.texts().items():
        if is_known or name != SERVER or not (folder.path / "systemd" / name).exists():
            yield folder.write(f"systemd/{name}", text)
    if account.name_of(settings.server_user) == account.NAME:
        yield folder.write(account.FILE, account.declaration(settings.server_user))
