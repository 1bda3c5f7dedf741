"""Packs and incidents store cases, so a case's keys outlive the names of its attributes."""

import msgspec

from harbor_slurm.model.case import Case
from harbor_slurm.model.run import Run
from harbor_slurm.model.speed import TimeBreakdown


def test_the_stored_keys_of_a_case():
    assert {"witnesses", "at_its_word", "last_words"} <= msgspec.to_builtins(Case()).keys()
    assert msgspec.convert({"witnesses": ["n2"]}, Case).peer_nodes == ["n2"]


def test_the_stored_keys_of_a_run():
    assert msgspec.to_builtins(Run("1", [], time_breakdown=TimeBreakdown(1, 1, 0))).keys() == {"id", "nodes", "effort"}
