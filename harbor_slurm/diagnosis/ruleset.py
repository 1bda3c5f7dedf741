"""The signatures and telemetry mappings in force, and a version that changes whenever they could change a diagnosis."""

import hashlib
import logging
from collections.abc import Sequence

import msgspec

from harbor_slurm import __version__
from harbor_slurm.cases.telemetry.session import Sources
from harbor_slurm.config import ExpectedRule
from harbor_slurm.model.signature import Signature
from harbor_slurm.parsers.log_patterns import site
from harbor_slurm.signatures import library
from harbor_slurm.util.errors import BadInput

log = logging.getLogger(__name__)


class Ruleset:
    """Follows the site's own files, so that an edit takes effect without a restart."""

    def __init__(self, expected: Sequence[ExpectedRule], sources: Sources) -> None:
        self._expected, self._sources = expected, sources
        self.version = self._last_error = ""
        self._site_files = site.ruleset_version()
        self._load_signatures()

    @property
    def signatures(self) -> list[Signature]:
        return self._with_the_sites or library.as_shipped()

    def reload_if_changed(self) -> None:
        """Reads the site's files again if they have changed. A mistake is logged, and the last good rules remain."""
        try:
            if (files := site.ruleset_version()) != self._site_files:
                self._site_files = files  # first, so that a broken file is not read again for every job
                self._load_signatures()
            if self._sources.reload_mappings():
                self.version = self._hash()
        except BadInput as error:
            if str(error) != self._last_error:
                log.warning("%s", error)
            self._last_error = str(error)

    def _load_signatures(self) -> None:
        # Parsing the shipped signatures takes longer than a cached report, so it waits if there is no file to check.
        self._with_the_sites = library.signatures() if self._site_files else None
        self.version = self._hash()

    def _hash(self) -> str:
        shipped = [path.read_bytes() for path in library.shipped_files()]
        rules = msgspec.json.encode([__version__, self._with_the_sites, self._expected, self._sources.fingerprint])
        return hashlib.sha256(b"".join([rules, *shipped])).hexdigest()[:16]
