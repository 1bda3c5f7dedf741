"""Builds the offline archive, and a .deb for each processor."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product
from pathlib import Path
from string import Template

import click
from wheels import BuildError, NoWheels, Target, fetch, pip

from harbor_slurm import config
from harbor_slurm.features.install import account
from harbor_slurm.features.install.completion import PROGRAMS
from harbor_slurm.features.install.units import Units

HERE = Path(__file__).resolve().parent
MANUAL = HERE.parent / "docs"
DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
REQUIRED_MINORS = range(10, 14)
PREFIX = Path("/opt/harbor")
UNPACKED_KIB = 60_000  # about what postinst adds
DEBIAN_LINKS = {
    "usr/bin/{}": "bin/{}",
    "usr/share/bash-completion/completions/{}": "completions/{}.bash",
    "usr/share/zsh/vendor-completions/_{}": "completions/{}.zsh",
    "usr/share/fish/vendor_completions.d/{}.fish": "completions/{}.fish",
}

Wheels = dict[Target, list[Path]]


def gather(harbor: Path, minors: list[int], machine: str, scratch: Path) -> Wheels:
    """Fetches the wheels for the given Pythons, or else for the required ones and each later one that has any."""
    wheels: Wheels = {}
    for minor in minors or count(REQUIRED_MINORS.start):
        target = Target(minor, machine)
        try:
            wheels[target] = fetch(harbor, target, scratch)
        except NoWheels as error:
            if minors or minor in REQUIRED_MINORS:
                raise
            click.echo(f"left out  {target} and later: {str(error).splitlines()[-1]}")
            break
        click.echo(f"fetched   {target}: {len(wheels[target])} wheels")
    return wheels


def write(path: Path, data: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(mode)


def lay_out(folder: Path, wheels: Wheels) -> None:
    """Writes the installer, the wheels, and each target's list of them in the form that sha256sum reads."""
    write(folder / "install", (HERE / "install").read_bytes(), 0o755)
    for target, paths in wheels.items():
        lines = []
        for path in paths:
            data = path.read_bytes()
            write(folder / "wheels" / path.name, data)
            lines.append(f"{hashlib.sha256(data).hexdigest()}  wheels/{path.name}\n")
        write(folder / "targets" / str(target), "".join(lines).encode())


def add_manual(folder: Path) -> None:
    """Copies the whole manual, since a site with no network has no other copy."""
    for page in filter(Path.is_file, MANUAL.rglob("*")):
        write(folder / page.relative_to(MANUAL), page.read_bytes())


def make_archive(version: str, wheels: Wheels, scratch: Path) -> Path:
    def as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "root", "root"
        member.mode = 0o755 if member.isdir() else member.mode
        return member

    folder = scratch / f"harbor-slurm-{version}-offline"
    lay_out(folder, wheels)
    add_manual(folder / "docs")
    path = scratch / f"{folder.name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:  # wheels are compressed already
        archive.add(folder, folder.name, filter=as_root)
    return path


def make_deb(version: str, machine: str, wheels: Wheels, scratch: Path) -> Path:
    root = scratch / f"harbor-slurm_{version}_{DEBIAN_NAMES[machine]}"
    lay_out(root / "usr/lib/harbor-slurm", wheels)
    add_manual(root / "usr/share/doc/harbor-slurm")
    usual = Units(Path(config.DEFAULT_PATH).parent, config.Settings(server_user=account.NAME), f"{PREFIX}/bin/python")
    for name, text in usual.texts().items():
        write(root / "usr/lib/systemd/system" / name, text.encode())
    for program, (link, target) in product(PROGRAMS, DEBIAN_LINKS.items()):
        (root / link).parent.mkdir(parents=True, exist_ok=True)
        (root / link.format(program)).symlink_to(PREFIX / target.format(program))
    control = Template((HERE / "debian/control").read_text()).substitute(
        version=version,
        architecture=DEBIAN_NAMES[machine],
        kibibytes=UNPACKED_KIB + sum(path.lstat().st_size for path in root.rglob("*")) // 1024,
        oldest_python=f"3.{min(wheels).minor}",
        too_new_python=f"3.{max(wheels).minor + 1}",
    )
    write(root / "DEBIAN/control", control.encode())
    for name, mode in {"postinst": 0o755, "prerm": 0o755, "postrm": 0o755, "triggers": 0o644}.items():
        write(root / "DEBIAN" / name, (HERE / "debian" / name).read_bytes(), mode)
    for folder in root.glob("**/"):
        folder.chmod(0o755)
    path = scratch / f"{root.name}.deb"
    command = ["dpkg-deb", "--root-owner-group", "-Zgzip", "-z1", "--build", str(root), str(path)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise BuildError(done.stderr.strip())
    return path


def build(harbor: Path | None, minors: list[int], machines: list[str], scratch: Path) -> list[Path]:
    if not harbor:
        pip("wheel", "--no-deps", "--wheel-dir", scratch, HERE.parent)
    wheel = harbor or next(scratch.glob("*.whl"))
    version = wheel.name.split("-")[1]
    with ThreadPoolExecutor() as pool:
        by_machine = list(pool.map(lambda machine: gather(wheel, minors, machine, scratch), machines))
    made = [
        make_archive(version, {target: paths for wheels in by_machine for target, paths in wheels.items()}, scratch)
    ]
    if not shutil.which("dpkg-deb"):
        click.echo("left out  the .deb: dpkg-deb is not installed")
        return made
    return made + [
        make_deb(version, machine, wheels, scratch) for machine, wheels in zip(machines, by_machine, strict=True)
    ]


@click.command(help=__doc__)
@click.option("--python", "pythons", multiple=True, metavar="3.N", help="Only for this Python; may be repeated.")
@click.option("--machine", "machines", multiple=True, type=click.Choice(list(DEBIAN_NAMES)), help="Only for this one.")
@click.option("--wheel", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Harbor's, if built.")
@click.option("--out", default="dist", show_default=True, type=click.Path(file_okay=False, path_type=Path))
def main(pythons: tuple[str, ...], machines: tuple[str, ...], wheel: Path | None, out: Path) -> None:
    known = {f"3.{minor}": minor for minor in range(REQUIRED_MINORS.start, 100)}
    if not known.keys() >= set(pythons):
        raise click.BadParameter("give a version from 3.10 on, such as 3.11", param_hint="--python")
    if wheel and not wheel.match("harbor_slurm-*.whl"):
        raise click.BadParameter("it is not a wheel of Harbor", param_hint="--wheel")
    minors = sorted({known[python] for python in pythons})
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".build-") as scratch:
            for path in build(wheel, minors, sorted(set(machines or DEBIAN_NAMES)), Path(scratch)):
                made = path.replace(out / path.name)
                click.echo(f"wrote     {made} ({made.stat().st_size / 2**20:.0f} MiB)")
    except (BuildError, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
