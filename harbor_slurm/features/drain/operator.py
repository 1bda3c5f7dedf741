"""TRANSITION."""

from typing import Any, TypeAlias

Operator: TypeAlias = Any
