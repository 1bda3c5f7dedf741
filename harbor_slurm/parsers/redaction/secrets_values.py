"""Finds the values that a line assigns, passes to a command, or has as a login in an address."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harbor_slurm.parsers.redaction.secrets_names import is_secret, may_show


class Value(NamedTuple):
    """The offsets of a value that must not be shown."""

    start: int
    end: int
    is_named_a_secret: bool


# What a launcher or a logger puts before a line.
LABELS = (
    r"(?:\s*\d+: ?|\[[^\]]{0,60}\]:? ?|\([^)]{0,60}\) |[\w.-]{1,64}: |[A-Z][a-z]{2} +\d+ [\d:]{8} \S+ "
    r"|[\d/T-]{0,11} ?\d\d:\d\d:\d\d\S{0,16} ){0,5}"
)
_QUOTE = r"""\\?["']"""
_NAME = r"(?<![\w.-])[-+]{0,2}(?P<name>[A-Za-z_][\w.-]{0,80})"
_ASSIGNS = re.compile(
    rf"{_NAME}(?P<closed>{_QUOTE}\]?)?"
    rf"(?P<sign>=>|=(?!=)| +(?:=>|:?=|<-) +| *:(?![:/]) *|(?<![A-Z]) \.{{3,}} +|, *(?={_QUOTE})|>|(?<=[A-Z])\t)"
)
_FLAG = re.compile(rf"(?<![\w-])(?P<name>--[A-Za-z][\w.-]{{0,80}}|-[A-Za-z])(?: +|{_QUOTE}, *)(?!{_QUOTE}-|-)")
_JOINED_FLAG = re.compile(
    r"(?<![^\s'])-p(?![a-z]{1,8}(?![^\s']))(?P<value>[^\s=']{4,})|\bmysql\b.{0,200}? -p(?P<of_mysql>\S+)"
)
_QUOTED = re.compile(r"""[bfru$]?(?:\\(["'])(.*?)(?:\\\1|$)|(["'])((?:\\.|(?!\3).)*)(?:\3|$))""")
_BARE = re.compile(r"""(?:[^\s"',;&()\[\]{}<>/]|/(?![a-z_]{1,40}=\d)|[,;&](?![\w.-]{1,40}[=:]|\s|$))+""")
_WHOLE_WORD = re.compile(r"""(?:[^\s"',;&]|[,;&](?![\w.-]{1,40}=|\s|$))+""")
_BRACKETED = re.compile(r"""[\w.]{0,40}[(\[{](?=[^)\]}]{0,200}["'])([^)\]}]*)""")
_A_SETTING = re.compile(rf"{LABELS}(?:[A-Z]{{4,8}}[ :-]+(?:\w+:)?)?[\s│|-]*")
_DIAGNOSIS = re.compile(
    r"(?i)(?:unbound|unset|undefined|parameter|command|permission|no|not|is|was|must|missing|invalid|expired|expected"
    r"|required|cannot|failed|error|the|an?|you|please|read-?only|bad|incorrect|denied)(?=[\s.]|$)"
)
_TO_THE_END = re.compile(r"""(?:[^"'\\]|\\(?![rn"']))*""")
_LOGIN = re.compile(
    r"://(?![\w.-]+(?::\d+)?/)(?:[^\s/:@]*:)?(?P<value>[^\s\"']{1,500})@(?=[\w\[])"
    r"|(?<![\w./-])[\w.-]{1,64}:(?!//)(?P<bare>[^\s\"'@]{4,200})@(?!sha256)(?=[\w.-]+(?:[:/\s]|$))"
)
_SPOKEN = re.compile(
    r"(?i)(?<![\w-])(?P<name>[\w-]{0,40}(?:password|passwd|passphrase|secret|token|(?:api|access|secret)[ _-]?key)"
    r"|bearer|login|auth)(?:(?:[ \t│|]+|[\"'], *[\"']?|\()(?:--[\w-]+|is|was|provided:?|used:?)?){1,3}?"
    r"(?<=[\s\"'(])[\"']?(?!--|is |was |provided|used)(?P<value>[^\s\"',()│|]{4,})"
)
_LIKE_A_PASSWORD = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])\S{7,}[^\s:]")
_PROSE = re.compile(r"[a-z]+(?:[.,:;]| [A-Za-z]+\b)|[A-Z_]+(?:\]|\s|$)|(?:instead|option|flag|argument|enabled)\b")
_A_COMMAND = re.compile(r"Command '?[\[(]'|\b(?:args|argv|cmd|command)[=:] ?[\[(]['\"]")
_AN_ARGUMENT = re.compile(r"""(?:(?<=[(,])|(?<=, )|(?<=\W\[))(["'])([^\s"']{4,200})\1(?=[,)\]])""")
_SIGNS_IN = re.compile(r"(?i)(?:login|log_in|auth\w{0,12}|credentials?|sign_?in)\(")
_SETENV = re.compile(r"\b(?:setenv|set -[gxU]+) +(?P<name>\w+) +")


def values(line: str, is_source: bool = False) -> Iterator[Value]:
    """Yields the values in a line that must not be shown. With `is_source`, only what is quoted is a value."""
    for match in _LOGIN.finditer(line):
        yield Value(*match.span(match.lastgroup or 0), True)
    for match in _JOINED_FLAG.finditer(line):
        yield Value(*match.span(match.lastgroup or 0), True)
    yield from _assigned(line, is_source)
    yield from _of_flags(line)
    if is_source or _A_COMMAND.search(line):
        yield from _arguments(line)
    for match in _SETENV.finditer(line):
        yield from _value_at(line, match.end(), match["name"])
    for match in _SPOKEN.finditer(line):
        if _is_spoken_of(line, match, is_source):
            yield Value(*match.span("value"), False)


def _arguments(line: str) -> Iterator[Value]:
    """Yields suspicious arguments of a call, or of a command as Python lists it. They have no names to go by."""
    signs_in = _SIGNS_IN.search(line)
    for match in _AN_ARGUMENT.finditer(line):
        looks_it = _LIKE_A_PASSWORD.fullmatch(match[2]) and match[2][0] != "-" and not may_show("", match[2])
        if looks_it or (signs_in and signs_in.end() <= match.start() and not may_show("", match[2])):
            yield Value(*match.span(2), False)


def _assigned(line: str, is_source: bool) -> Iterator[Value]:
    done = 0
    for match in _ASSIGNS.finditer(line):
        name, sign, at = match["name"], match["sign"].strip(), match.end()
        if match.start() < done or (is_source and not (_QUOTED.match(line, at) or _BRACKETED.match(line, at))):
            continue
        if name.lower() in ("key", "token"):  # `missing key: lr`
            name = f"{''.join(line[max(match.start() - 12, 0) : match.start()].split()[-1:])} {name}"
        if _gives_a_value(line, match, is_secret(name)):
            spaced = sign == ":" and not match["closed"] and is_secret(name)
            for value in _value_at(line, at, name, spaced):
                if match["sign"] == "=" and name.isupper() and _is_a_dump(line, match.start(), at):
                    value = value._replace(end=len(line))
                done = value.end
                yield value


def _is_a_dump(line: str, start: int, at: int) -> bool:
    """Whether the line looks like the output of `env`, which puts no quotes around a value's blanks."""
    is_first = start < 200 and re.fullmatch(r"(?:\s*\d+: |\[[^\]]*\]:? ?)?", line[:start])
    return bool(is_first) and not re.search(r"^\$?[\"']| \w+=", line[at:])


def _gives_a_value(line: str, match: re.Match[str], secret: bool) -> bool:
    sign, at, opened = match["sign"].strip(), match.end(), line[max(match.start() - 2, 0) : match.start()]
    if sign == ">":  # XML
        return secret and opened.endswith("<")
    if sign == ",":  # a pair in a tuple
        return secret and bool(match["closed"]) and opened[:1] == "("
    if sign == ":" and match["closed"]:  # a mapping's key, and not `cannot open 'x': No such file`
        return bool(re.search(r"(?:^|[{,:]|\s\s)\s*\\?$", line[max(match.start() - 8, 0) : match.start() - 1]))
    if sign == ":" and secret:
        return not _DIAGNOSIS.match(line, at)
    return sign != ":" or _is_yaml(line, match)


def _is_yaml(line: str, match: re.Match[str]) -> bool:
    """Whether a line, or an item in braces, is one name and one value. Elsewhere a colon is more often a sentence's."""
    at, name = match.end(), match["name"]
    value = match["sign"].endswith(" ") and (_QUOTED.match(line, at) or _WHOLE_WORD.match(line, at, at + 500))
    if not value:
        return False
    rest = line[value.end() : value.end() + 9].strip(" │")
    if line[max(match.start() - 2, 0) : match.start()].endswith(("{", ", ")) and "{" in line[:500]:
        return rest[:1] in ("", ",")
    if match.start() < 200 and _A_SETTING.fullmatch(line, 0, match.start()):
        return rest in ("", ",") or rest.startswith("# ")
    return "_" in name and "." not in value[0] and bool(_LIKE_A_PASSWORD.fullmatch(value[0]))


def _of_flags(line: str) -> Iterator[Value]:
    for match in _FLAG.finditer(line):
        name, at = match["name"], match.end()
        word = _WHOLE_WORD.match(line, at + (line[at : at + 1] in ("'", '"')))
        if len(name) > 2:
            is_a_value = is_secret(name) or not _PROSE.match(line, at)  # a sentence, or a usage line, can name a flag
        else:  # Slurm's -w and -x take hosts
            looks_it = word and _LIKE_A_PASSWORD.fullmatch(word[0]) and name not in ("-w", "-x")
            is_a_value = name in ("-p", "-P", "-a", "-k") or bool(looks_it)
        if name in ("-u", "-U", "--user") and word and (login := re.search("[:,%].", word[0])):
            yield Value(word.start() + login.start() + 1, word.end(), True)
        elif is_a_value and not _DIAGNOSIS.match(line, at):
            yield from _value_at(line, at, name.lower())


def _value_at(line: str, at: int, name: str, spaced: bool = False) -> Iterator[Value]:
    """Yields the value at an offset, unless it may be shown.

    With `spaced`, it may have several words, as a header's.
    """
    secret = is_secret(name)
    if line.startswith(("[removed]", "([removed]"), at):
        return
    if quoted := _QUOTED.match(line, at):
        start, end = quoted.span(2 if quoted[1] else 4)
    elif bracketed := _BRACKETED.match(line, at):
        start, end = bracketed.span(1) if secret or name.isupper() or "Secret" in bracketed[0] else (at, at)
    else:
        bare = (_TO_THE_END if spaced else _WHOLE_WORD if secret or name.isupper() else _BARE).match(line, at)
        start, end = bare.span() if bare else (at, at)
        if not secret and line[end : end + 1] == "(":  # a call
            return
        end = start + len(re.sub(r"</\w+>$", "", line[start:end]).rstrip(")]}.:` "))
    if not may_show(name, line[start:end]):
        yield Value(start, end, secret)


def _is_spoken_of(line: str, match: re.Match[str], is_source: bool) -> bool:
    """Whether a sentence gives a secret, as in `the password is x`. A plain word after `token` is more often prose."""
    value, before = match["value"], line[match.end("name") : match.start("value")]
    is_quoted = before.endswith(("'", '"'))
    if (may_show("", value) and len(value) > 5) or value.startswith("[removed") or (is_source and not is_quoted):
        return False
    if match["name"].lower() == "login":
        return is_quoted or bool(re.search(r"(?:wandb|cli) $", line[max(match.start() - 6, 0) : match.start()]))
    if not re.fullmatch(r"[A-Za-z_-]+[.:;!?]?", value) or not (value.islower() or value.istitle() or value.isupper()):
        return "=" not in value[:-2] and len(value) > 5
    ends_the_line = not line[match.end() : match.end() + 9].strip(" │|\"')")
    is_a_state = re.search(r"(?i)(?:ed|ing|invalid|incorrect|empty|wrong|file|error|failure|found|mismatch)\W?$", value)
    return ends_the_line and not is_a_state and not value.isupper() and value[-1].isalpha()
