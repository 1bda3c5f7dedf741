"""Takes people's names and words out of a history. A finding's sentences can hold a path, so they are made again."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from harbor_slurm.diagnosis.process_names import REDACTED, for_a_vendor
from harbor_slurm.features.export.aliases import Aliases
from harbor_slurm.features.export.api import History, Replacement
from harbor_slurm.features.export.redaction import only
from harbor_slurm.features.incidents.escalation import stronger_fix
from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Finding
from harbor_slurm.model.incident import HARBOR, Check, Entry, Incident, Retest, Verification
from harbor_slurm.model.records import Scalar
from harbor_slurm.model.signature import Signature

OPERATOR = "an operator"


class HistoryRedaction:
    """Copies only the listed fields of a history's records, as redaction.py does for a case."""

    def __init__(self, aliases: Aliases, signatures: Sequence[Signature], redacted: Sequence[Diagnosis]) -> None:
        """`redacted` are the diagnoses of the pack's redacted cases, whose sentences are safe to reuse."""
        self._aliases, self._signatures = aliases, {signature.id: signature for signature in signatures}
        self._chains = {
            (diagnosis.cause.signature, diagnosis.cause.part): diagnosis.chain
            for diagnosis in reversed(redacted)
            if diagnosis.cause
        }
        self._worded = {
            (finding.signature, finding.part, finding.uuid): finding
            for diagnosis in reversed(redacted)
            for finding in filter(None, (*diagnosis.also, diagnosis.cause))
        }

    def history(self, history: History) -> History:
        return only(
            history,
            "node since until seconds_down downtime",
            incidents=list(map(self._incident, history.incidents)),
            replacements=list(map(self._replacement, history.replacements)),
            verifications=list(map(self._verification, history.verifications)),
            history=list(map(self._entry, history.history)),
        )

    def _incident(self, incident: Incident) -> Incident:
        finding = self._finding(incident.finding)
        kept = "id state jobs gpu_hours gpu_hours_at_most nodes opened last_seen next recurrences probation"
        chain = self._chains.get((finding.signature, finding.part), [])
        # After a recurrence the fix is a stronger one: find which, and word that anew.
        steps = product(range(4), range(3), (False, True))
        step = next((step for step in steps if stronger_fix(incident.finding, *step) == incident.fix), None)
        fix = stronger_fix(finding, *step) if step and incident.recurrences else finding.fix
        return only(incident, kept, finding=finding, fix=fix, chain=chain)

    def _replacement(self, replacement: Replacement) -> Replacement:
        part, device = (
            self._aliases.location(replacement.part),
            self._aliases.name(replacement.part) or replacement.device,
        )
        return only(replacement, "at incident old old_serial new", part=part, device=device)

    def _entry(self, entry: Entry) -> Entry:
        evidence = list(map(self._finding, entry.evidence))
        return only(entry, "id at action incident node", who=_who(entry.who), evidence=evidence)

    def _verification(self, verification: Verification) -> Verification:
        burn_in = [
            only(test, "test device model value unit expected peers loads_gpus", problem=test.problem and REDACTED)
            for test in verification.burn_in
        ]
        checks, trouble = list(map(self._check, verification.checks)), [REDACTED] * len(verification.trouble)
        node, by = self._aliases.location(verification.node), _who(verification.by)
        return only(verification, "at outcome", node=node, by=by, checks=checks, burn_in=burn_in, trouble=trouble)

    def _check(self, check: Check) -> Check:
        readings = [
            Retest(retest.name, _number(retest.before), _number(retest.after), retest.expected)
            for retest in check.readings
        ]
        finding = self._finding(check.finding)
        return only(check, "incident outcome replaced_by", finding=finding, why="", readings=readings)

    def _finding(self, finding: Finding) -> Finding:
        """Takes a finding's sentences from a redacted case if one has it, and otherwise from its signature."""
        part, device = self._aliases.location(finding.part), self._aliases.name(finding.part) or finding.device
        worded, signature = (
            self._worded.get((finding.signature, part, finding.uuid)),
            self._signatures.get(finding.signature),
        )
        words = defaultdict(lambda: REDACTED, node=finding.node or "the node", device=device or "the part")
        return only(
            finding,
            "signature title role effect layer owner node pci uuid model serial drain basis at on_path slowed "
            "exclude ruled_out",
            part=part,
            device=device,
            summary=worded.summary if worded and worded.at == finding.at else finding.title,
            fix=worded.fix if worded else signature.fix.format_map(words) if signature else REDACTED,
            check=worded.check if worded else signature.check.format_map(words) if signature else REDACTED,
            evidence=list(map(_evidence, finding.evidence)),
        )


def _evidence(item: Evidence) -> Evidence:
    kept = "name expected source at before expected_from peers last_as_expected rising_since count history"
    return only(item, kept, value=_number(item.value), quote=for_a_vendor(item.name, item.quote))


def _number(value: Scalar | None) -> Scalar | None:
    return REDACTED if isinstance(value, str) else value


def _who(name: str) -> str:
    return name if name == HARBOR else OPERATOR
