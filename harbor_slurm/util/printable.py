"""Makes others' text fit to show."""


def safe(value: object) -> str:
    """Users choose their jobs' names. Whatever a terminal would act on is shown as an escape."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def printable(text: object, most: int | None = None) -> str:
    """On one line, with a space for whatever is not printable."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text)[:most]).strip()
