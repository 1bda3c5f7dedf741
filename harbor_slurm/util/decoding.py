"""How bytes become text: `data.decode(errors=LATIN_1)` reads UTF-8, and takes any other byte for Latin-1.

Both codecs are built into Python, so a process that has given up root need not import one.
"""

import codecs

LATIN_1 = "harbor-latin-1"


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error(LATIN_1, _as_latin_1)
