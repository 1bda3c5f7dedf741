"""`harbor init`: fits the files to the site, and writes them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.install import account, advice, first_settings
from harbor_slurm.features.install.folder import SETTINGS, Folder
from harbor_slurm.features.install.units import SERVER, Units
from harbor_slurm.schedulers import backend
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput


def install(directory: str, server: str | None, config_file: str | None, only: str | None) -> str:
    """Writes the folder, and returns what was done and what the admin has to do next.

    An option that is None keeps the value that the last run was given. `config_file` is the scheduler's.
    """
    folder = Folder(Path(os.path.abspath(directory)))
    if not re.fullmatch(r"[\w/.+@:=,~-]+", str(folder.path)):
        raise BadInput(f"--dir: slurm.conf cannot name {directory!r}; use a path without spaces or special signs")
    try:
        config.Settings(server=server)
    except ValueError as error:
        raise BadInput(f"--{error}") from None
    manifest = folder.manifest
    manifest.server = server or manifest.server
    if only is not None:
        manifest.only = "" if only.upper() == "ALL" else only
    if not config_file and manifest.config_file and os.path.isfile(manifest.config_file):
        config_file = manifest.config_file
    plan = backend.setup().plan(folder.path, config_file, manifest.site_lines, hostlist.expand(manifest.only or ""))
    manifest.config_file, manifest.site_lines = str(plan.config_file) if plan.config_file else None, plan.site_lines

    os.umask(0o022)
    try:
        first = first_settings.choose(folder.path / SETTINGS, manifest.server)
        report = [folder.write(SETTINGS, first_settings.text(first))]
        try:
            settings = config.load(str(folder.path / SETTINGS))
            warnings, were_read = advice.warnings(folder.path, settings, server), True
        except BadInput as error:
            settings, warnings, were_read = first, [str(error)], False
        report += [folder.write(*file) for file in plan.files]
        report += _write_services(folder, Units(folder.path, settings, scheduler=plan.services), were_read)
        folder.save_manifest()
    except OSError as error:
        raise BadInput(f"cannot write to {error.filename or folder.path}: {error.strerror}") from None
    if manifest.only:
        report.append(f"The hooks record on {manifest.only} only. To record everywhere: harbor init --only ALL")
    report += [f"warning   {warning}" for warning in warnings]
    return "\n".join([*report, "", *advice.next_steps(folder.path, settings, plan)]) + "\n"


def _write_services(folder: Folder, units: Units, settings_were_read: bool) -> Iterator[str]:
    """Writes the units and the server's account. If harbor.yaml could not be read, the server's unit is left alone."""
    for name, text in units.texts().items():
        if settings_were_read or name != SERVER or not (folder.path / "systemd" / name).exists():
            yield folder.write(f"systemd/{name}", text)
    if account.name_of(units.settings.server_user) == account.NAME:
        yield folder.write(account.FILE, account.declaration(units.settings.server_user))
