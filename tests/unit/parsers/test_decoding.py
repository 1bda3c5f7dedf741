"""Bytes become text as UTF-8, or else as Latin-1."""

from harbor_slurm.util.decoding import LATIN_1


def test_a_stray_byte_spoils_no_other_character_of_its_line():
    assert ("größe 3 ".encode() + "µs".encode("latin-1")).decode(errors=LATIN_1) == "größe 3 µs"
