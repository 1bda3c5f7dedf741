"""Bounded field types that several requests share."""

from typing import Annotated

from msgspec import Meta

Epoch = Annotated[int, Meta(ge=0, lt=10**11)]
IncidentId = Annotated[int, Meta(ge=0, lt=2**62)]
Words = Annotated[str, Meta(max_length=500)]
