"""Field types that several requests share, with the bounds that the server enforces."""

from typing import Annotated

from msgspec import Meta

Epoch = Annotated[int, Meta(ge=0, lt=10**11)]  # seconds since 1970
IncidentId = Annotated[int, Meta(ge=0, lt=2**62)]
Words = Annotated[str, Meta(max_length=500)]  # an operator's reason
