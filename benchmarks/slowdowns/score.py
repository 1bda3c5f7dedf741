"""Scores a diagnosis against the truth, from its JSON alone."""

from collections import Counter

from benchmarks.slowdowns.ask import Played
from benchmarks.slowdowns.faults import Culprit
from benchmarks.slowdowns.scenario import LEAST, NOT_SLOWED, PERSISTENT, SLOWED_BY_A_FAULT, SLOWED_BY_CODE

RIGHT, SUSPECTED, UNTRACED, UNNOTICED, CALLED_SLOW, WRONG = OUTCOMES = (
    "right",
    "suspected",
    "untraced",
    "unnoticed",
    "called slow",
    "wrong",
)
LEGEND = """right        the injected component is asserted; or, where no fault slowed the job, none is blamed
suspected    it is only on the shortlist      untraced  the slowdown is seen, and the component is not listed
unnoticed    no slowdown is reported          wrong     a sound part is asserted, or a fault for a loss not its own"""


def names(finding: dict, culprit: Culprit) -> bool:
    if culprit.signatures and finding["signature"] not in culprit.signatures:
        return False
    if not culprit.locations:
        return finding["owner"] == "tenant"
    return (finding["node"], finding["device"]) in culprit.locations and (culprit.may_drain or not finding["drain"])


def outcome(played: Played) -> str:
    truth, diagnosis = played.truth, played.diagnosis
    cause, slow = diagnosis["cause"] if diagnosis["verdict"] == "asserted" else None, diagnosis["slowdown"]
    if cause and any(names(cause, culprit) for culprit in truth.causes):
        return RIGHT
    if cause:
        # A persistent fault does cost its runs speed, though no comparison of them can show it.
        may_claim = truth.kind == PERSISTENT and truth.loss >= LEAST and not slow
        if not any(names(cause, culprit) for culprit in truth.bystanders) or (cause["slowed"] and not may_claim):
            return WRONG
    if not truth.causes:
        return CALLED_SLOW if slow else RIGHT
    if truth.kind in SLOWED_BY_CODE:
        return RIGHT if slow else UNNOTICED
    if any(names(suspect, culprit) for suspect in diagnosis["suspects"] for culprit in truth.causes):
        return SUSPECTED
    return UNTRACED if slow else UNNOTICED


def table(results: list[Played]) -> str:
    counts = Counter((played.truth.kind, outcome(played)) for played in results)
    lines = [f"{'':<18}{'jobs':>6}" + "".join(f"{name:>13}" for name in OUTCOMES)]
    for group in (SLOWED_BY_A_FAULT, SLOWED_BY_CODE, (*NOT_SLOWED, PERSISTENT)):
        for kind in group:
            if any(row := [counts[kind, name] for name in OUTCOMES]):
                lines.append(f"{kind:<18}{sum(row):>6}" + "".join(f"{count or '.':>13}" for count in row))
        lines += [""] * bool(lines[-1])
    return "\n".join([*lines, LEGEND])


def figures(results: list[Played]) -> list[tuple[str, bool]]:
    """Returns each figure with its target, and whether it is met."""
    injected = [outcome(played) == RIGHT for played in results if played.truth.kind in SLOWED_BY_A_FAULT]
    healthy = [bool(played.diagnosis["slowdown"]) for played in results if played.truth.kind in NOT_SLOWED]
    wrong = [outcome(played) == WRONG for played in results]

    def line(label: str, hits: list[bool], target: str) -> str:
        return f"{label:<26}{sum(hits):>5} of {len(hits):<5}{sum(hits) / max(len(hits), 1):7.1%}   target {target}"

    return [
        (line("right component", injected, "90% or more"), sum(injected) >= 0.9 * len(injected)),
        (line("wrong assertions", wrong, "none"), not any(wrong)),
        (line("healthy runs called slow", healthy, "under 1%"), not any(healthy) or sum(healthy) < len(healthy) / 100),
    ]


def account(played: Played) -> str:
    truth = played.truth
    lines = [f"--- {outcome(played)}: {truth.kind}, loss {truth.loss:.0%}; replay with --seed {played.seed} --jobs 1"]
    for label, culprits in (("cause", truth.causes), ("bystander", truth.bystanders)):
        for culprit in culprits:
            location = " ".join(filter(None, culprit.locations[0])) if culprit.locations else "the job"
            lines.append(f"{label}: {culprit.kind} at {location}: {culprit.detail}")
    return "\n".join([*lines, played.setting, "", played.report])


def outline(diagnosis: dict) -> str:
    """Returns a verdict in one line: the signatures that it names, and none of its evidence."""
    cause = diagnosis["cause"] and f"{diagnosis['cause']['signature']}{'/drain' * diagnosis['cause']['drain']}"
    suspects, also = (",".join(finding["signature"] for finding in diagnosis[key]) for key in ("suspects", "also"))
    return f"{diagnosis['verdict']} {diagnosis['hardware']} {cause or '-'} {suspects or '-'} {also or '-'}"
