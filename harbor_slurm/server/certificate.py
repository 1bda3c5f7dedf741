"""The server's certificate and its key."""

import logging
import os
import ssl
from contextlib import suppress

from harbor_slurm.util.errors import BadInput

log = logging.getLogger(__name__)


class Certificate:
    """Follows the two files. A renewed pair is used from the next connection; a broken one is ignored."""

    def __init__(self, cert_file: str, key_file: str) -> None:
        self.files = cert_file, key_file
        self._seen = self._file_versions()
        self._current = self._load()

    def _file_versions(self) -> object:
        with suppress(OSError):
            return [(info.st_ino, info.st_ctime_ns) for info in map(os.stat, self.files)]
        return None

    def _load(self) -> ssl.SSLContext:
        cert_file, key_file = self.files

        def no_passphrase() -> str:
            raise BadInput(f"tls.key_file {key_file} has a passphrase, which a service cannot be asked for")

        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.num_tickets = 0  # no node resumes a session, and tickets are dear to make
        try:
            os.stat(cert_file)
            if os.stat(key_file).st_mode & 0o006:
                raise BadInput(f"tls.key_file {key_file} is open to every user. Run: chmod o-rw {key_file}")
            context.load_cert_chain(cert_file, key_file, no_passphrase)
        except ssl.SSLError:
            raise BadInput(f"tls: {cert_file} and {key_file} are not a certificate and its key, in PEM") from None
        except OSError as error:
            whom = f" to uid {os.geteuid()}, the server's user" * isinstance(error, PermissionError)
            raise BadInput(f"tls: {error.filename or ' or '.join(self.files)}: {error.strerror}{whom}") from None
        return context

    def context(self) -> ssl.SSLContext:
        """Returns the TLS context of the latest good pair."""
        if (versions := self._file_versions()) != self._seen:
            self._seen = versions
            try:
                self._current = self._load()
            except BadInput as error:
                log.warning("%s; the last good certificate stays in use", error)
        return self._current
