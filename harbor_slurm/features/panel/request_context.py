"""What every page is given, and what it gives back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases import traces
from harbor_slurm.cases.mount_names import discreet
from harbor_slurm.config.panel import PLACEHOLDER
from harbor_slurm.diagnosis import user_views
from harbor_slurm.features.context import Context
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.trace import Trace
from harbor_slurm.store.recent_jobs import Listed

MARGIN = 600  # seconds that a link's period reaches beyond the page's


class Page(NamedTuple):
    template: str
    values: dict[str, Any]


@dataclass
class RequestContext:
    context: Context
    caller: Caller
    arguments: Mapping[str, str]
    now: float

    @property
    def whose_jobs(self) -> str | None:
        """None: everyone's."""
        return None if self.caller.is_admin else self.caller.id

    @property
    def sees_incidents(self) -> bool:
        return self.caller.sees(privacy.INCIDENTS)

    def shown(self, attempt: Attempt, found: Diagnosis) -> Diagnosis:
        return user_views.of_job(self.context.store, self.caller, attempt, found)

    def jobs(self, listed: list[Listed]) -> list[Listed]:
        return [(attempt, found and self.shown(attempt, found)) for attempt, found in listed]

    def traces(self, case: Case, shown: Diagnosis) -> list[Trace]:
        """A chart names no more of a mount than the report beside it."""
        drawn = traces.of_case(case, shown)
        if self.caller.is_admin:
            return drawn
        named = {finding.device for finding in (shown.cause, *shown.suspects, *shown.also) if finding}
        mounts = [(part.id, part.device) for part in case.parts]
        return [replace(trace, who=discreet(trace.who, mounts, lambda mount: mount[1] in named)) for trace in drawn]

    def links(
        self, since: float, until: float, node: str | None, job: str | None = None, parts: Sequence[str] = ()
    ) -> list[tuple[str, str]]:
        """Those of the site's links whose every placeholder this page can fill."""
        switch = next((part.split("/")[1] for part in parts if part.startswith("switch/")), None)
        period = {"from": since - MARGIN, "to": min(until + MARGIN, self.now)}
        known = {"node": node, "job": job, "switch": switch} | {key: str(int(at * 1000)) for key, at in period.items()}
        return [
            (label, re.sub(PLACEHOLDER, lambda match: quote(known[match[1]] or "", safe=""), url))
            for label, url in self.context.settings.panel.links.items()
            if all(known[name] for name in re.findall(PLACEHOLDER, url))
        ]
