"""What every page is given, and what it gives back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from harbor_slurm.config.panel import PLACEHOLDER
from harbor_slurm.fleet.access import Caller
from harbor_slurm.server.service import Service

MARGIN = 600  # seconds that a link's period reaches beyond the page's


class Page(NamedTuple):
    template: str
    values: dict[str, Any]


@dataclass
class Visit:
    service: Service
    caller: Caller
    arguments: Mapping[str, str]
    now: float

    @property
    def whose_jobs(self) -> int | None:
        """None: everyone's."""
        return None if self.caller.is_admin else self.caller.uid

    def links(
        self, since: float, until: float, node: str | None, job: str | None = None, parts: Sequence[str] = ()
    ) -> list[tuple[str, str]]:
        """Those of the site's links whose every placeholder this page can fill."""
        switch = next((part.split("/")[1] for part in parts if part.startswith("switch/")), None)
        period = {"from": since - MARGIN, "to": min(until + MARGIN, self.now)}
        known = {"node": node, "job": job, "switch": switch} | {key: str(int(at * 1000)) for key, at in period.items()}
        return [
            (label, re.sub(PLACEHOLDER, lambda match: quote(known[match[1]] or "", safe=""), url))
            for label, url in self.service.settings.panel.links.items()
            if all(known[name] for name in re.findall(PLACEHOLDER, url))
        ]
