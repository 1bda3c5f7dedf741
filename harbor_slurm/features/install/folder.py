"""The folder that `harbor init` writes. No file that a person has edited is overwritten."""

import hashlib
import os
from pathlib import Path

import msgspec

from harbor_slurm.util.disk import recall, write_atomically

MANIFEST = ".init.v1.json"
SETTINGS = "harbor.yaml"


class Manifest(msgspec.Struct):
    """What the last run was given and what it wrote, for the next run."""

    digests: dict[str, str] = {}  # by file; one that differs has been edited
    site_lines: dict[str, list[str]] = msgspec.field(default={}, name="site")
    server: str | None = None
    config_file: str | None = msgspec.field(default=None, name="slurm_conf")  # the scheduler's
    only: str | None = None  # a hostlist; empty or None: every node


class Folder:
    """Harbor's configuration folder, with its manifest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = recall(str(path / MANIFEST), Manifest) or Manifest()

    def write(self, name: str, text: str, mode: int = 0o644) -> str:
        """Writes a file, or NAME.new beside one that was edited. Returns a line that says what became of it."""
        path, data, digests = self.path / name, os.fsencode(text), self.manifest.digests
        path.parent.mkdir(parents=True, exist_ok=True)
        present = path.read_bytes() if path.exists() else None
        if present is not None and present != data and hashlib.sha256(present).hexdigest() != digests.get(name):
            if name == SETTINGS:
                return f"kept      {path} (edited)"
            write_atomically(f"{path}.new", data, 0o644)
            return f"kept      {path} (edited; the new text is in {path.name}.new)"
        digests[name] = hashlib.sha256(data).hexdigest()
        write_atomically(str(path), data, mode)  # by rename, as a hook may be running
        return f"{'unchanged' if present == data else 'wrote':<10}{path}"

    def save_manifest(self) -> None:
        write_atomically(str(self.path / MANIFEST), msgspec.json.encode(self.manifest), 0o644)
