"""TRANSITION."""

from typing import Any


class Operator:
    def __getattr__(self, name: str) -> Any: ...
    def report(self, value: object) -> None: ...
