"""Runs the tests that a signature carries."""

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.conditions import DAY, Match, PartEvidence, match
from harbor_slurm.engine.merging import together
from harbor_slurm.gpus.backend import classify_events
from harbor_slurm.model.case import Expected
from harbor_slurm.model.records import Event, Part, Series
from harbor_slurm.model.signature import Signature, SignatureTest

_OUTCOMES = {True: "fires", False: "silent", None: "unknown"}


def missing_tests(signature: Signature) -> list[str]:
    """Returns a problem for each outcome that none of the signature's tests expects."""
    needed = {"fires", "silent"} | (set() if signature.gathers else {"unknown"})
    missing = needed - {test.expect for test in signature.tests}
    return [f"it needs a test that expects {outcome}" for outcome in sorted(missing)]


def failures(signature: Signature) -> list[str]:
    """Runs the signature's tests, and returns a problem for each that fails."""
    problems = []
    part = Part("node1/part", signature.kinds[0], {"index": 0}, "node1")
    for number, test in enumerate(signature.tests, 1):
        if signature.gathers:
            spans = [(onset, onset, str(node)) for node, onset in enumerate(test.onsets)]
            result = Match(bool(together(signature.gathers, spans, test.nodes)))
        else:
            result = match(signature, _evidence(signature, test, part.id))
        if _OUTCOMES[result.truth] != test.expect:
            problems.append(f"test {number} expects {test.expect}, but the result is {_OUTCOMES[result.truth]}")
        elif test.says and (words := Candidate(signature, part, result).summary) != test.says:
            problems.append(f"test {number} expects the words {test.says!r}, but they are {words!r}")
    return problems


def _evidence(signature: Signature, test: SignatureTest, part: str) -> PartEvidence:
    seen = PartEvidence()
    for name, values in test.readings.items():
        points = [(10.0 * i, value) for i, value in enumerate(values) if value is not None]
        seen.series[name].append(Series(part, name, "test", "boot", points))
    seen.expected = {name: Expected(part, name, value, test.origin) for name, value in test.expected.items()}
    for name, counts in test.daily.items():
        seen.trends[name].append(Series(part, name, "test", "boot", [(DAY * i, n) for i, n in enumerate(counts)]))
    if test.events is None:
        seen.unread_sources = {name.partition(".")[0] for name in signature.inputs}
    events = [Event(part, str(fields.get("event")), 10.0 * i, fields) for i, fields in enumerate(test.events or ())]
    for event in classify_events(events)[: len(events)]:
        seen.events[event.name].append(event)
    return seen
