"""Small files under /sys and /proc."""

import os

LONGEST = 16 << 20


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
        word = (read_text(path) or "").split()[0]
        number = int(word) if word.isdecimal() else float(word)
        return int(number) if number == int(number) else number
    except (IndexError, ValueError, OverflowError):
        return None


def read_whole(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return file.read(LONGEST).decode(errors="replace")
    except OSError:
        return None


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
