"""Makes others' text fit to show."""


def safe(value: object) -> str:
    """Returns the text with an escape for whatever a terminal would act on, since users choose their jobs' names."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def printable(text: object, most: int | None = None) -> str:
    """Returns the text on one line, cut to `most` characters, with a space for whatever is not printable."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text)[:most]).strip()
