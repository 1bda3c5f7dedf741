"""Finds settings that load without error and cannot do what was meant."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches

from harbor_slurm.agent.registry import refuse_unknown_names
from harbor_slurm.auth.backend import troubleshooting
from harbor_slurm.config import Settings
from harbor_slurm.config.secret_files import refuse_exposed
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.signatures import library
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

_FIX = "Correct it in harbor.yaml on every host, then restart the services."


def mistakes(settings: Settings, known_nodes: Callable[[], Collection[str] | None]) -> Iterator[Check]:
    """Yields a check for each mistake. `known_nodes` returns the scheduler's nodes, or None if it does not answer."""
    refusals: tuple[Callable[[Settings], None], ...] = (refuse_unknown_names, refuse_exposed)
    for refuse in refusals:
        try:
            refuse(settings)
        except BadInput as error:
            yield Check("settings", "fault", str(error), _FIX)
    for words in (*_approval(settings), *_summary(settings), *_host_root(settings)):
        yield Check("settings", "fault", words, _FIX)
    for words in (
        *troubleshooting().unknown_admins(settings),
        *_expected(settings, known_nodes),
        *_without_effect(settings),
    ):
        yield Check("settings", "warning", words, _FIX)


def _nearest(name: str, known: Collection[str]) -> str:
    """Returns the end of a sentence: a suggestion if a known name is close, or else a full stop."""
    return "".join(f"; did you mean {match}?" for match in get_close_matches(name, known, 1)) or "."


def _approval(settings: Settings) -> Iterator[str]:
    if not (approval := settings.standing_approval):
        return
    if not approval.signatures:
        yield "standing_approval.signatures: it is empty, so nothing is drained."
    draining = {signature.id for signature in library.signatures() if signature.role == "fault" and signature.drain}
    for name in approval.signatures:
        if name not in draining:
            words = f"standing_approval.signatures: {name!r} is no signature that asserts a node's fault"
            yield words + _nearest(name, draining)


def _summary(settings: Settings) -> Iterator[str]:
    if (name := settings.summary.team) is None:
        return
    if name not in settings.teams:
        yield f"summary.team: no team {name!r} is under teams{_nearest(name, settings.teams)}"
    elif not settings.teams[name].mail:
        yield f"summary.team: the team {name!r} has no mail addresses."


def _host_root(settings: Settings) -> Iterator[str]:
    if not settings.server and not os.path.isdir(settings.host_root):
        yield f"host_root: there is no folder {settings.host_root}."


def _expected(settings: Settings, known_nodes: Callable[[], Collection[str] | None]) -> Iterator[str]:
    for i, rule in enumerate(settings.expected):
        if rule.nodes is not None:
            named = set(hostlist.expand(rule.nodes))
            if re.search(r"[*?]", rule.nodes):
                yield f"expected[{i}].nodes: {rule.nodes!r} matches no node. It takes a hostlist, such as gpu[01-04]."
            elif (known := known_nodes()) and named.isdisjoint(known):
                yield f"expected[{i}].nodes: Slurm has no node {rule.nodes!r}."
        if (rule.reading, rule.value) == ("pcie.speed", 5):
            yield f"expected[{i}].value: pcie.speed is in GT/s, so 5 means generation 2. Generation 5 is 32."


def _without_effect(settings: Settings) -> Iterator[str]:
    if settings.listen and not settings.server:
        yield "listen: it has no effect unless server is set."
    if settings.job_days < settings.evidence_days:
        yield "job_days: it is less than evidence_days, so readings outlast the jobs that they belong to."
