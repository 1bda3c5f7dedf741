"""Reads files under /sys and /proc. What cannot be read gives None, or an empty list."""

import os

LONGEST = 16 << 20


def read_text(path: str) -> str | None:
    """Returns the stripped text of a file of at most 4 KiB."""
    try:
        fd = os.open(path, os.O_RDONLY)
        try:
            return os.read(fd, 4096).decode(errors="replace").strip()
        finally:
            os.close(fd)
    except OSError:
        return None


def read_number(path: str) -> float | None:
    """Returns the number that the file starts with, as in `16.0 GT/s PCIe`."""
    try:
        word = (read_text(path) or "").split()[0]
        number = int(word) if word.isdecimal() else float(word)
        return int(number) if number == int(number) else number
    except (IndexError, ValueError, OverflowError):
        return None


def read_whole(path: str) -> str | None:
    """Returns the text of a longer file."""
    try:
        with open(path, "rb") as file:
            return file.read(LONGEST).decode(errors="replace")
    except OSError:
        return None


def listing(folder: str) -> list[str]:
    """Returns the sorted names in a folder."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
