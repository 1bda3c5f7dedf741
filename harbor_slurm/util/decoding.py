"""How bytes become text: `data.decode(errors=LATIN_1)` reads UTF-8, and takes any other byte for Latin-1."""

import codecs

LATIN_1 = "harbor-latin-1"
_decode = codecs.getdecoder("cp1252")  # Latin-1 as Windows saves it, with curly quotes and dashes


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _decode(error.object[error.start : error.end], "replace")[0], error.end


codecs.register_error(LATIN_1, _as_latin_1)
