"""A node has one drain reason, which Harbor shares with people and health checks."""

from harbor_slurm.schedulers import reasons


def test_an_operators_words_outlive_a_later_drain_and_the_cause_is_replaced():
    first = reasons.ours("", 'the "riser"', [("x4; was x16", "pcie-narrow"), ("hot", "gpu-hot")])
    assert first == "harbor: the 'riser'; x4, was x16 [pcie-narrow]; and 1 more"
    assert reasons.ours(first, "", [("ECC", "ecc")]) == "harbor: the 'riser'; ECC [ecc]"


def test_anothers_reason_stays_behind_harbors():
    both = reasons.keeping("NHC: /tmp is full", "harbor: riser")
    assert both == "harbor: riser | was: NHC: /tmp is full"
    assert reasons.keeping(both, "harbor: fan") == "harbor: fan | was: NHC: /tmp is full"
    assert reasons.someone_elses(both, ()) == "NHC: /tmp is full"


def test_the_schedulers_own_reason_is_nobodys():
    assert reasons.someone_elses("harbor: riser | was: Not responding", ["Not responding"]) == ""
