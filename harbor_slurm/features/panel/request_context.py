"""What a page's function is given, and what it returns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases import traces
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.config.panel import PLACEHOLDER
from harbor_slurm.diagnosis import user_views
from harbor_slurm.features.context import Context
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.trace import Trace
from harbor_slurm.store.recent_jobs import Listed

LINK_MARGIN = 600  # seconds by which the period in a site's link is wider than the page's


class Page(NamedTuple):
    """The name of a template under reports/panel/, and the values for it."""

    template: str
    values: dict[str, Any]


@dataclass
class RequestContext:
    """One request of a signed-in user. Its methods cut data down to what that user may see."""

    context: Context
    caller: Caller
    arguments: Mapping[str, str]
    now: float

    @property
    def whose_jobs(self) -> str | None:
        """The owner whose jobs the caller may list, or None for everyone's."""
        return None if self.caller.is_admin else self.caller.id

    @property
    def sees_incidents(self) -> bool:
        return self.caller.sees(privacy.INCIDENTS)

    def shown(self, attempt: Attempt, diagnosis: Diagnosis) -> Diagnosis:
        """Returns a job's diagnosis as the caller may see it."""
        return user_views.of_job(self.context.store, self.caller, attempt, diagnosis)

    def jobs(self, listed: list[Listed]) -> list[Listed]:
        """Returns a list of jobs, each with its diagnosis as the caller may see it."""
        return [(attempt, diagnosis and self.shown(attempt, diagnosis)) for attempt, diagnosis in listed]

    def traces(self, case: Case, shown: Diagnosis) -> list[Trace]:
        """Returns the readings to chart. A chart names no more of a mount than the report beside it does."""
        drawn = traces.of_case(case, shown)
        if self.caller.is_admin:
            return drawn
        named = {finding.device for finding in (shown.cause, *shown.suspects, *shown.also) if finding}
        mounts = [(part.id, part.device) for part in case.parts]
        return [
            replace(trace, who=shorten_mounts(trace.who, mounts, lambda mount: mount[1] in named)) for trace in drawn
        ]

    def links(
        self, since: float, until: float, node: str | None, job: str | None = None, parts: Sequence[str] = ()
    ) -> list[tuple[str, str]]:
        """Returns the label and URL of each link in `panel.links` whose placeholders this page can all fill."""
        switch = next((part.split("/")[1] for part in parts if part.startswith("switch/")), None)
        period = {"from": since - LINK_MARGIN, "to": min(until + LINK_MARGIN, self.now)}
        known = {"node": node, "job": job, "switch": switch} | {key: str(int(at * 1000)) for key, at in period.items()}
        return [
            (label, re.sub(PLACEHOLDER, lambda match: quote(known[match[1]] or "", safe=""), url))
            for label, url in self.context.settings.panel.links.items()
            if all(known[name] for name in re.findall(PLACEHOLDER, url))
        ]
