"""Names the part of a boot in which the clock was never set back, so that times tell the order of things.

A bundle's `boot` is the name of its epoch. The server never joins readings from two epochs.

The recorder and the one-shot hooks agree through an empty file whose name holds the clock's setting, since a full disk
still lets a file be renamed. If two rename it at once, one fails and takes the other's setting.
"""

import os
import time
from contextlib import suppress
from urllib.parse import quote, unquote

from msgspec import Struct

from harbor_slurm.util.disk import recall

STEP = 5  # seconds; a clock that is slewed takes the monotonic one along
_PREFIX = "era.v2,"
_FORMER = "era.v1.json"  # the first stored format: the same fields, as JSON


class _Setting(Struct):
    """How the clock stands, as the file's name holds it."""

    boot: str
    name: str
    booted: float  # the time of the boot, by the clock as it is set now
    setbacks: int = 0  # in the name, since a clock that is set right twice has the same `booted` twice

    @property
    def file(self) -> str:
        fields = (self.boot, self.name.removeprefix(self.boot), f"{self.booted:.3f}", str(self.setbacks))
        return _PREFIX + ",".join(quote(field, "@+") for field in fields)

    @classmethod
    def of(cls, file: str) -> "_Setting | None":
        try:
            boot, suffix, booted, setbacks = map(unquote, file.removeprefix(_PREFIX).split(","))
            return cls(boot, boot + suffix, float(booted), int(setbacks))
        except ValueError:
            return None


class ClockEpoch:
    """The current epoch of one boot, shared through a file in `folder`."""

    def __init__(self, folder: str, boot: str) -> None:
        self._folder, self._known = folder, _Setting(boot, boot, 0)
        self.follow_the_clock()

    @property
    def name(self) -> str:
        return self._known.name

    def step(self) -> float:
        """Returns the seconds by which the clock has been set since `follow_the_clock` was last called."""
        return _step_from(self._known)

    def follow_the_clock(self) -> None:
        """Takes the clock as it is now, and begins a new epoch if it was set back."""
        before = self._known
        for _ in range(2):
            file, saved = self._saved()
            known = saved if saved and _is_newer(saved, before) else before
            if step := _step_from(known):
                booted, setbacks = time.time() - time.monotonic(), known.setbacks + (step < 0)
                name = f"{known.boot}@{booted:.0f}+{setbacks}" if step < 0 else known.name
                known = _Setting(known.boot, name, booted, setbacks)
            self._known = known
            if file == known.file or self._save(file):
                return

    def _saved(self) -> tuple[str | None, _Setting | None]:
        """Returns the file's name, which may be an earlier boot's, and this boot's setting if it has one."""
        files, boot = [], self._known.boot
        with suppress(OSError):
            files = [name for name in os.listdir(self._folder) if name.startswith(_PREFIX) or name == _FORMER]
        ours = {
            file: setting
            for file in files
            if (setting := recall(f"{self._folder}/{file}", _Setting) if file == _FORMER else _Setting.of(file))
            and setting.boot == boot
        }
        file = max(sorted(files), key=lambda file: ours[file].setbacks if file in ours else -1, default=None)
        for other in set(files) - {file}:  # two processes created the first file at once
            with suppress(OSError):
                os.unlink(f"{self._folder}/{other}")
        return file, ours.get(file or "")

    def _save(self, file: str | None) -> bool:
        path = f"{self._folder}/{self._known.file}"
        try:
            if file:
                os.rename(f"{self._folder}/{file}", path)
            else:
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o644))
        except OSError:
            return False
        return True


def _step_from(setting: _Setting) -> float:
    step = time.time() - time.monotonic() - setting.booted
    return step if abs(step) > STEP else 0


def _is_newer(saved: _Setting, ours: _Setting) -> bool:
    if not ours.booted or saved.setbacks != ours.setbacks:
        return saved.setbacks >= ours.setbacks
    return not _step_from(saved) or saved.booted > ours.booted  # in an epoch the clock only goes forward
