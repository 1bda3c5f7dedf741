"""Finds the hook, signature and template folders: inside the wheel, or beside the package in a checkout."""

from pathlib import Path


def folder(name: str) -> Path:
    package = Path(__file__).resolve().parent
    shipped = package / "data" / name
    return shipped if shipped.is_dir() else package.parent / name
