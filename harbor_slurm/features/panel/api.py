"""What `harbor panel` asks of the server."""

from msgspec import Struct

from harbor_slurm.client.protocol import Request


class SignInLink(Struct, kw_only=True):
    """A link that signs a browser in, once. It is the command's JSON: fields may be added, never removed."""

    schema: int = 1
    url: str
    user: str
    seconds: int  # until it expires


class LinkRequest(Request[SignInLink]):
    """Asks for a link that signs in as the caller."""

    operation = "panel-link"
