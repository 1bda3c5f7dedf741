"""Reads one error in full: with its traceback, the lines that carry its message on, or the box that it is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, islice, takewhile

from harbor_slurm.parsers.errors.error_reasons import Reason, reason_of
from harbor_slurm.parsers.log_patterns.positions import Position
from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.error_lines import Error, Kind, Level
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix

LONGEST_TRACEBACK, LONGEST_PARAGRAPH = 300, 5  # lines
_CHAINED = re.compile(
    r"During handling of the above|was the direct cause of|Original Traceback|^\W*[Cc]aused by\b|nested task error"
)
_SWALLOWED = re.compile("Exception ignored|Error in atexit|^--- Logging error")
_UNCAUGHT = re.compile(r", in (?:<module>|_run_module_as_main)$")
_A_FILE = re.compile(r'File "([^"]*)", line')
_PYTHONS_TYPE = re.compile(r"(?:[A-Za-z_]\w*\.)*_?(?:[A-Z]\w*|error|timeout|gaierror)(?=: |$)")
_CPP_TYPE = re.compile(r"(?:instance of '|exception of type )([\w:]+)")
_MARKERS = re.compile(r"(?i)fatal|error|exception|abort\w*|\([^)]*\)")
_A_WARNING = re.compile(r"(?i)^(?!In addition).*\b(?:warnings?|informational)\b")
_BORDERS = "|*#%!│║┃"


@dataclass(eq=False)
class ErrorReport:
    """One error, however often it was printed. It holds the last line of it, and the first from each process."""

    position: Position
    line: Line
    error: Error
    count: int = 1
    first: int = 0  # line
    speakers: dict[tuple[object, ...], tuple[int, Line]] = field(default_factory=dict)
    more: str = ""  # the lines that carry it on
    reason: Reason = Reason.UNSTATED
    chained: bool = False  # to the error before it
    caught: bool | None = None  # as its traceback's first frame tells
    logged: bool = False  # its traceback follows a logger's record
    program: str = ""  # the file of that frame
    outlived: bool = False
    went_on: bool = False  # with ordinary lines, if not for long

    @property
    def message(self) -> str:
        return f"{self.error.message} {self.more}".strip()


class ErrorText:
    """Completes an error's report from the lines around it."""

    def __init__(self, report: ErrorReport, prefix: Prefix) -> None:
        self._report, self._prefix = report, prefix
        self._speaker = lines.without_labels(report.line.whole, prefix)

    def read(self) -> bool:
        """Fills in what the nearby lines show, and returns whether it is an error after all."""
        report, position, above = self._report, self._report.position, self._traceback()
        heading, near = above[-3:] * (len(above) > 1), list(self._messages(position.before(1000)[:2]))
        if any(map(_SWALLOWED.search, heading)) or self._is_no_error_here(near):
            return False
        report.chained = any(map(_CHAINED.search, [*heading, report.error.message]))
        report.caught = not any(map(_UNCAUGHT.search, above)) if heading else None
        report.program = next((match[1] for text in above[::-1] if (match := _A_FILE.search(text))), "")
        report.logged = bool(heading) and self._follows_a_logger()
        if report.error.message.startswith("Traceback (most"):
            raised = _raised(list(self._messages(position.after()[:LONGEST_TRACEBACK])))
            if raised is None or any(map(_SWALLOWED.search, near)):
                return False
            named = _PYTHONS_TYPE.match(raised)
            report.error = Error(Level.EXCEPTION, "" if raised else report.error.message, named[0] if named else "")
            report.more, report.chained = raised, any(map(_CHAINED.search, near))
        elif thrown := _CPP_TYPE.search(report.error.message):
            report.error = report.error._replace(type=thrown[1])
        self._carry_on(below_a_rule=bool(near and near[0]) and error_lines.is_rule(near[0]))
        # A bare `AssertionError` leaves it to the line above to say what was asserted.
        asserted = near[0] if near and report.message == "AssertionError" else ""
        report.reason = reason_of(f"{report.message} {asserted}", report.error.type)
        return True

    def _follows_a_logger(self) -> bool:
        texts = (lines.without_labels(lines.decode(raw), self._prefix).text for raw in self._report.position.before())
        before = next(islice(dropwhile(lambda text: "Traceback (most" not in text, texts), 1, None), "")
        return error_lines.header_off(before)[0] in ("ERROR", "WARNING", "WARN")

    def _is_no_error_here(self, near: list[str]) -> bool:
        """Whether the line is a stack frame's source code, or what a warning leads up to."""
        report = self._report
        indented = error_lines.header_off(report.line.text)[1].startswith("  ")
        if near and indented and re.match(r'\s*File ".*, in ', near[0]):
            return True
        leading_up = takewhile(lambda text: text.endswith(":"), near)
        return report.error.level < Level.FATAL and any(map(_A_WARNING.search, leading_up))

    def _carry_on(self, below_a_rule: bool) -> None:
        """Adds the lines that continue a message which says little by itself."""
        report, message = self._report, self._report.error.message
        says_little = reason_of(message, report.error.type) in (Reason.UNSTATED, Reason.PASSED_ON)
        leads_on = message.endswith(":") or (message.endswith("'") and report.caught is None)  # as C++ names a type
        if report.more or not (says_little or leads_on):
            return
        if boxed := self._boxed():
            report.more, report.error = boxed, report.error._replace(message="")
        else:
            report.more = _paragraph(message, list(self._messages(report.position.after()[:14])), below_a_rule)

    def _messages(self, raws: list[bytes]) -> Iterator[str]:
        """Yields the messages of these lines, except those that a label gives to another process."""
        for line in (lines.without_labels(lines.decode(raw), self._prefix) for raw in raws):
            if line.may_be(self._speaker):
                yield error_lines.header_off(line.text)[1]

    def _traceback(self) -> list[str]:
        """Returns the lines above a Python exception, up to the two before its traceback's heading."""
        above: list[str] = []
        messages = filter(None, self._messages(self._report.position.before()[:LONGEST_TRACEBACK]))
        for message in messages:
            above.append(message)
            if "Traceback (most" in message:
                return above + list(islice(messages, 2))
            if len(above) > 3 and not any("File " in text or "│" in text for text in above[-4:]):
                break
        return above[:1]

    def _boxed(self) -> str:
        """Returns all the words of the box that the line is drawn in, if it is in one."""
        position, message = self._report.position, self._report.error.message
        border = message[:1]
        if not (border and border in _BORDERS and message[1:2] != border):
            return ""

        def inside(raws: list[bytes]) -> list[str]:
            return list(takewhile(lambda text: text.startswith(border), map(str.strip, self._messages(raws[:20]))))

        box = [*inside(position.before(3000))[::-1], message, *inside(position.after(3000))]
        # Letters that are drawn with themselves, as in a banner, are no words.
        words = (word for text in box for word in text.split() if not re.fullmatch(r"\W*(?:([A-Z_])\1*\W*)?", word))
        return " ".join(words) if len(box) > 2 else ""


def _raised(following: list[str]) -> str | None:
    """Returns a traceback's last line. It is empty if cut off, and None if the scan finds that line by itself."""
    for message in following:
        words, error = message.strip(), error_lines.error_in(message)
        if message[:1].strip() and _PYTHONS_TYPE.match(words):
            return None if (error and error.type) or words.startswith("KeyboardInterrupt") else words
        if error and error.type and error.level > Level.ERROR:
            return None
    return None if len(following) == LONGEST_TRACEBACK else ""


def _paragraph(heading: str, following: list[str], below_a_rule: bool) -> str:
    """Returns the lines that continue an error. Blank lines and rules end it, unless it has said nothing yet."""
    lines_taken: list[str] = []
    leads_on = heading.endswith(":")
    is_a_heading = leads_on or heading.endswith("'") or len(re.findall("[A-Za-z]+", _MARKERS.sub("", heading))) < 3
    for message in following:
        error = error_lines.error_in(message)
        if error_lines.is_rule(message):
            if lines_taken or not is_a_heading:
                break
        elif not (message.startswith("Calls: ") or (not leads_on and re.search("(?i)warning", message[:20]))):
            another = (error and error.level > Level.ERROR and not leads_on) or error_lines.is_frame(message)
            goes_on = is_a_heading or below_a_rule or message[:1].isspace() or message[:1].islower() or error
            if (
                another
                or not goes_on
                or len(lines_taken) == LONGEST_PARAGRAPH
                or error_lines.kind_of(message) is Kind.PROGRESS
            ):
                break
            lines_taken.append(message.strip(_BORDERS + " "))
    return " ".join(lines_taken)
