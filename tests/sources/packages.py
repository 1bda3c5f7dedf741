"""Downloads a package with its ordinary client, and keeps only its strings. Nothing is built, installed or run."""

import gzip
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from tests.sources.strings import strings_of

CACHE = Path(os.environ.get("HARBOR_SOURCES_CACHE", Path.home() / ".cache/harbor-sources"))
_NOT_THE_PROGRAM = re.compile(r"/(?:doc|docs|man|info|locale|tests?|examples?|[^/]*\.dist-info)/")


class Unavailable(Exception):
    pass


def strings(package):
    kept = CACHE / (re.sub(r"[^\w.=+-]", "_", package) + ".gz")
    if not kept.exists():
        print(f"fetching {package}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        registry, *words = package.split()
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            tree = {"pypi": _pypi, "debian": _debian, "conda-forge": _conda}[registry](Path(folder), *words)
            texts = set()
            for path in tree.rglob("*"):
                if (
                    path.is_file()
                    and not path.is_symlink()
                    and not _NOT_THE_PROGRAM.search(f"/{path.relative_to(tree)}")
                ):
                    texts |= strings_of(path)
            (Path(folder) / "strings").write_bytes(gzip.compress(b"\n".join(sorted(texts)), 1))
            (Path(folder) / "strings").rename(kept)
    return gzip.decompress(kept.read_bytes())


def _run(*command, **options):
    try:
        done = subprocess.run(command, capture_output=True, text=True, **options)
    except OSError as error:
        raise Unavailable(str(error)) from None
    if done.returncode:
        raise Unavailable(" ".join((done.stderr or done.stdout).split())[-200:])
    return done.stdout


def _pypi(folder, *requirement):
    options = ["--no-deps", "--no-cache-dir", "--only-binary=:all:"]
    _run(sys.executable, "-m", "pip", "download", *options, "-d", folder, *requirement)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "tree")
    return folder / "tree"


def _conda(folder, spec):
    command = ["micromamba", "create", "-y", "--download-only", "--no-deps", "--override-channels", "-c", "conda-forge"]
    _run(*command, "-p", folder / "prefix", spec, env=os.environ | {"CONDA_PKGS_DIRS": str(CACHE / "conda")})
    name = re.match(r"[\w.+-]+", spec)[0]
    unpacked = next(path for path in (CACHE / "conda").rglob(f"{name}-*") if (path / "info/index.json").exists())
    for archive in unpacked.parent.glob(f"{unpacked.name}.*"):
        archive.unlink()
    return unpacked.rename(folder / "tree")


def _debian(folder, suite, name):
    apt = _apt_options(suite)
    if name.startswith("linux-image-"):  # its name changes with each update
        name = re.search(r"Depends: (linux-image-\S+)", _run("apt-cache", *apt, "depends", name))[1]
    _run("apt-get", *apt, "download", name, cwd=folder)
    _run("dpkg-deb", "-x", next(folder.glob("*.deb")), folder / "tree")
    return folder / "tree"


@cache
def _apt_options(suite):
    """For lists of its own, from the mirror that this machine uses."""
    mirrors = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise Unavailable("apt knows no Debian mirror")
    state = CACHE / f"apt-{suite}"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    key = "signed-by=/usr/share/keyrings/debian-archive-keyring.gpg"
    (state / "sources.list").write_text(f"deb [arch=amd64 {key}] {mirrors[0]} {suite} main contrib non-free\n")
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": os.devnull,
        "Dir::State::Lists": state / "lists",
        "Dir::State::Status": os.devnull,
        "Dir::Cache": state,
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    _run("apt-get", *options, "update")
    return options
