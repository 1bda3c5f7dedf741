"""Finds a top-level folder, such as the signatures: inside the wheel, or beside the package in a checkout."""

from pathlib import Path


def folder(name: str) -> Path:
    package = Path(__file__).resolve().parent.parent
    shipped = package / "data" / name
    return shipped if shipped.is_dir() else package.parent / name
