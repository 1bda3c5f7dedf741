"""Small files under /sys and /proc."""

import os


def read_text(path: str) -> str | None:
    try:
        fd = os.open(path, os.O_RDONLY)
        try:
            return os.read(fd, 4096).decode(errors="replace").strip()
        finally:
            os.close(fd)
    except OSError:
        return None


def read_number(path: str) -> float | None:
    """The number that the file starts with, as in `16.0 GT/s PCIe`."""
    try:
        number = float((read_text(path) or "").split()[0])
        return int(number) if number == int(number) else number
    except (IndexError, ValueError, OverflowError):
        return None
