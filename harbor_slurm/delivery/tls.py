"""TLS that always checks the server's certificate and name."""

import ssl

from harbor_slurm.errors import BadInput


def context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise BadInput(f"ca_file {ca_file} is unusable: {error.strerror}") from None
