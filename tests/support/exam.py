"""Scores a diagnosis against a case's expect.json, as the incidents' README describes."""

import json

import msgspec

from harbor_slurm.features.explain.service import explain
from harbor_slurm.signatures.library import signatures


def explained(*paths):
    return msgspec.to_builtins(explain([str(path) for path in paths], signatures()))


def sit(case):
    """Returns whether the answer is right, whether it is a false accusation, and the answer."""
    expect = json.loads((case / "expect.json").read_text())
    found = explained(*sorted(path for path in case.iterdir() if path.name != "expect.json"))
    cause = found["cause"]

    def fits(finding, keys=("owner", "layer", "node", "pci")):
        values = finding | {"pci": (finding["pci"] or "")[:10]}
        return all(expect[key] is None or values[key] in _listed(expect[key]) for key in keys)

    drains = bool(cause and cause["drain"])
    right = found["verdict"] in expect["verdict"] and expect["drain"] in (None, drains)
    right = right and (found["verdict"] == "clean" or any(map(fits, [cause] if cause else found["suspects"])))
    right = right and (not expect.get("quote") or any(expect["quote"] in quote for quote in quotes(found)))
    accuses = bool(cause and cause["owner"] == "provider") and not (
        "asserted" in expect["verdict"] and fits(cause, ["owner", *(key for key in ("node", "pci") if cause[key])])
    )
    return right, accuses or (drains and expect["drain"] is False), found


def quotes(found):
    findings = [found["cause"]] if found["cause"] else found["suspects"]
    return [item.get("quote") or "" for finding in findings for item in finding["evidence"]]


def _listed(value):
    return value if isinstance(value, list) else [value]
