"""Compares a generated or frozen file with what the code gives. `make golden` rewrites the files."""

import os

from tests.conftest import CHECKOUT


def assert_current(path, text, key=str):
    """`key` takes out whatever may differ, such as the places at which lines wrap."""
    file = CHECKOUT / path
    if os.environ.get("HARBOR_REWRITE_GOLDEN"):
        file.write_text(text)
    assert key(file.read_text()) == key(text), f"{file.name} is out of date: run `make golden`, and read the diff"
