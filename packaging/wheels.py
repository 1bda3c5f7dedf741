"""Fetches the wheels that Harbor needs on a Python and processor that may not be this machine's."""

import subprocess
import sys
import zipfile
from email.parser import BytesParser
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

GLIBC_MINORS = range(28, 4, -1)  # RHEL 8 has 2.28; `install` and debian/control name the same limit


class BuildError(Exception):
    """The build cannot go on, for a reason that the user should read."""


class NoWheels(BuildError):
    """Some dependency has no wheel for the target."""


class Target(NamedTuple):
    """A Python 3 release and a processor."""

    minor: int
    machine: str

    def __str__(self) -> str:
        return f"3.{self.minor}-{self.machine}"


def pip(*words: str | Path) -> None:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        is_absent = "No matching distribution" in done.stderr or "ResolutionImpossible" in done.stderr
        raise (NoWheels if is_absent and "Retrying" not in done.stderr else BuildError)(done.stderr.strip())


def fetch(harbor: Path, target: Target, scratch: Path) -> list[Path]:
    """Downloads all that Harbor's wheel needs on the target, and returns every wheel."""
    platforms = [*(f"manylinux_2_{minor}" for minor in GLIBC_MINORS), "manylinux2014"]
    options = [f"--platform={platform}_{target.machine}" for platform in platforms]
    options += [f"--python-version=3.{target.minor}", "--implementation=cp", "--only-binary=:all:"]
    wanted = {str(harbor), "pip"}
    while True:
        folder = scratch / f"{target}.{len(wanted)}"
        try:
            pip("download", "--dest", folder, *options, *sorted(wanted))
        except BuildError as error:
            raise type(error)(f"cannot fetch the wheels for {target}:\n{error}") from None
        wheels = sorted(folder.glob("*.whl"))
        missing = unmet(wheels, target)
        if not missing:
            return wheels
        if missing <= wanted:
            raise BuildError(f"pip did not fetch {', '.join(sorted(missing))} for {target}")
        wanted |= missing


def unmet(wheels: list[Path], target: Target) -> set[str]:
    """Returns the requirements that these wheels lack on the target. pip evaluates markers only for its own Python."""
    environment = {
        "python_version": f"3.{target.minor}",
        "python_full_version": f"3.{target.minor}.0",
        "platform_machine": target.machine,
        "platform_system": "Linux",
        "sys_platform": "linux",
        "extra": "",
    }
    versions, requirements = {}, []
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            name = next(n for n in archive.namelist() if n.count("/") == 1 and n.endswith(".dist-info/METADATA"))
            metadata = BytesParser().parsebytes(archive.read(name))
        versions[canonicalize_name(metadata["Name"])] = metadata["Version"]
        requirements += [Requirement(line) for line in metadata.get_all("Requires-Dist", [])]
    missing = set()
    for requirement in requirements:
        version = versions.get(canonicalize_name(requirement.name))
        applies = not requirement.marker or requirement.marker.evaluate(environment)
        if applies and not (version and requirement.specifier.contains(version, prereleases=True)):
            missing.add(f"{requirement.name}{requirement.specifier}")
    return missing
