"""Finds the error that ended a program, among the lines that no pattern knows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from harbor_slurm.model.digest import Hit, Role
from harbor_slurm.parsers.errors import srun_reports
from harbor_slurm.parsers.errors.error_reasons import Reason, reason_of
from harbor_slurm.parsers.errors.error_text import ErrorReport, ErrorText
from harbor_slurm.parsers.errors.outliving import BUFFERED, Ending
from harbor_slurm.parsers.log_patterns.positions import AROUND, Position, quoted
from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.error_lines import Error, Kind, Level
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix

EXCEPTION, OWN_ERROR, SCRIPT_ERROR = "job.exception", "job.own_error", "job.script_error"
ERROR, SYMPTOM, RELATED = "job.error", "job.runtime_error", "job.related"
GENERAL = (EXCEPTION, OWN_ERROR, SCRIPT_ERROR, ERROR, SYMPTOM)
MOST_KEPT, MOST_RELATED, MOST_SPEAKERS = 300, 4, 200
MOST_ALIKE = 20  # errors that begin with the same words; later ones stand in for each other
LAST_WORDS = 6  # lines before a program stops, in which trouble counts without the word error
_THE_SHELLS = re.compile(r"^\S+: line \d+: |: command not found")
_A_FRAME = re.compile(r'\s*(?:File ".*", line \d|at \S+\(|#\d+ +0x|\[ ?\d+\] \S*\(|\w+::\S+$|\S+:\d+: in |\[C\]: in)')
_FIRST_WORDS = re.compile("[A-Za-z]{2,}")


class LastError:
    """Collects a log's error lines during the scan, and then picks the one that ended the program."""

    def __init__(self, prefix: Prefix, is_known: Callable[[Position], bool]) -> None:
        """`is_known` says whether some pattern matches a line."""
        self._prefix, self._is_known = prefix, is_known
        self._reports: dict[object, ErrorReport] = {}
        self._alike: Counter[tuple[str, ...]] = Counter()
        self.dropped = 0

    def note(self, position: Position, line: Line, shape: bytes) -> ErrorReport | None:
        """Keeps a line if it is an error, and returns the report that it counts toward."""
        error = error_lines.error_in(line.text)
        if not error or error.level is Level.TROUBLE:
            return None
        start = tuple(_FIRST_WORDS.findall(error.message)[:4])
        if shape not in self._reports and len(self._alike) < 100 * MOST_KEPT:
            self._alike[start] += 1
        key = shape if shape in self._reports or self._alike[start] <= MOST_ALIKE else start
        report = self._reports.pop(key, None)
        if report is None:
            report = ErrorReport(position, line, error, 0, position.number, reason=reason_of(error.message, error.type))
        report.position, report.line, report.error, report.count = position.copied(), line, error, report.count + 1
        if len(report.speakers) < MOST_SPEAKERS:
            report.speakers.setdefault(line.speaker, (position.number, line))
        self._reports[key] = report
        if len(self._reports) > MOST_KEPT:  # the latest ended the program; of the earlier, one with a reason may have
            older = list(self._reports.items())[: MOST_KEPT // 2]
            older.sort(key=lambda item: (_gives_a_reason(item[1]), item[1].error.level, -item[1].first))
            self.dropped += sum(self._reports.pop(key).count for key, _ in older[: MOST_KEPT // 4])
        return report

    def hits(self, end: Position, ending: Ending, stop: Position | None) -> list[Hit]:
        """Returns the hits of the error that ended the program, and of a few related lines.

        `end` lies past the last line. `stop` is where a launcher or a signal first reported the program's end.
        """
        reports = sorted(self._reports.values(), key=lambda report: report.position.number)
        final = self._of_the_end(reports, ending)
        if not any(_gives_a_reason(report) and not report.outlived for report in final):
            stops = [*filter(None, [stop]), *[report.position for report in final if not report.outlived][:2]]
            seen = {report.position.number for report in reports}
            last_words = (self._last_words(position, seen, stopped=bool(stops)) for position in (*stops, end))
            final += next(filter(None, last_words), [])
            final = sorted(
                [report for report in final if not report.outlived] or final, key=lambda report: report.position.number
            )
        if not (final := final or ([] if reports else self._bare_trace(end))):
            return []
        lead = _lead(_of_the_last_program(final, end, stop))
        others = sorted(
            (report for report in final if report is not lead), key=lambda report: _worth(report, lead), reverse=True
        )
        related = list({other.message: other for other in others if other.message not in lead.message}.values())[
            :MOST_RELATED
        ]
        related += self._just_before(lead, {report.position.number for report in final})
        return [*self._for_each_speaker(lead), *(self._hit(report, RELATED, "context") for report in related)]

    def _just_before(self, lead: ErrorReport, seen: set[int]) -> Iterator[ErrorReport]:
        """Yields the lines just before the main error that report a failure without the word error, or as a warning."""
        for position in (position for position in islice(lead.position.earlier(), 2) if position.number not in seen):
            line = lines.of_job(position.text, self._prefix)
            error = error_lines.error_in(line.text)
            failed = error and not lead.error.type and error_lines.says_it_failed(error.message)
            if failed or (lead.reason is not Reason.OWN and error_lines.warns_of_trouble(line.text)):
                yield ErrorReport(position, line, Error(Level.TROUBLE, line.text))

    def _of_the_end(self, reports: list[ErrorReport], ending: Ending) -> list[ErrorReport]:
        """Returns the errors at the end of the log, going back until the program is seen to have worked on."""
        final: list[ErrorReport] = []
        for report in reversed(reports):
            if not ErrorText(report, self._prefix).read():
                continue
            progress = ending.assess(report)[Kind.PROGRESS]
            if report.outlived:  # it counts after all if the job then failed with no other word
                report.reason = report.reason if progress or report.error.level > Level.ERROR else Reason.UNSTATED
                return final or [report] * (report.error.level > Level.ERROR or progress < BUFFERED)
            if final and report.went_on and not final[0].chained and _stands_alone(final):
                break
            final.insert(0, report)
        return final

    def _last_words(self, stop: Position, seen: set[int], stopped: bool) -> list[ErrorReport]:
        """Returns the lines of trouble just before `stop`.

        Unless the program is known to have `stopped`, a word such as `missing` is too little.
        """
        ordinary, reports = 0, list[ErrorReport]()
        for position in islice(stop.earlier(), 40):
            line = lines.of_job(position.text, self._prefix)
            error, kind = error_lines.error_in(line.text), error_lines.kind_of(line.text)
            ordinary += kind in (Kind.ORDINARY, Kind.LOGGED, Kind.PROGRESS)
            went_well = (ordinary > 1 or kind is Kind.LOGGED) and error_lines.went_well(line.text)
            if ordinary > 4 or len(reports) == LAST_WORDS or went_well:
                break
            if not error or position.number in seen or self._is_known(position):
                continue
            is_near = ordinary <= 2 or error_lines.gives_an_errno(error.message)
            if error.level > Level.TROUBLE or (is_near and (stopped or error_lines.says_it_failed(error.message))):
                report = ErrorReport(position, line, error, first=position.number)
                reports += [report] * ErrorText(report, self._prefix).read()
        return reports

    def _bare_trace(self, end: Position) -> list[ErrorReport]:
        """Returns a line for output that ends in a stack trace whose error is cut off, or is in unknown words."""
        frames: list[ErrorReport] = []
        for position in islice(end.earlier(), 60):
            line = lines.of_job(position.text, self._prefix)
            message = error_lines.header_off(line.text)[1]
            report = ErrorReport(position, line, Error(Level.ERROR, message), first=position.number)
            if _A_FRAME.match(message):
                frames.append(report)
            elif (kind := error_lines.kind_of(line.text)) is not Kind.NEUTRAL:
                return ([report] if kind is Kind.ORDINARY else frames[:1]) * (len(frames) > 1)
        return frames[:1] * (len(frames) > 1)

    def _for_each_speaker(self, lead: ErrorReport) -> list[Hit]:
        """Returns a hit of the main error for each process that printed it."""
        if lead.reason is Reason.OWN:
            name = EXCEPTION if lead.error.type else SCRIPT_ERROR if _THE_SHELLS.search(lead.message) else OWN_ERROR
        else:
            name = SYMPTOM if lead.reason is Reason.PEER else ERROR
        last = self._hit(lead, name, "echo" if name == SYMPTOM else "cause")
        last.context = lead.position.context(6)
        if len(lead.speakers) < 2:
            return [last]
        hits = []
        for number, line in lead.speakers.values():
            hit = Hit(name, last.role, "rank", number, quoted(f"{line.whole} {lead.more}", lead.message), last.fields)
            hit.stamp, hit.before, hit.after, hit.outlived, hit.fatal = (
                line.stamp,
                None,
                last.after,
                last.outlived,
                last.fatal,
            )
            hit.host, hit.rank, hit.local_rank, hit.task = line.host, line.rank, line.local_rank, line.task
            hits.append(hit)
        hits[0].count, hits[0].context = lead.count - len(hits) + 1, last.context
        return hits

    def _hit(self, report: ErrorReport, name: str, role: Role) -> Hit:
        line, fields = report.line, {"reason": report.reason.name.lower(), "level": report.error.level.name.lower()}
        quote = quoted(f"{line.whole} {report.more}", report.message) if report.error.message else quoted(report.more)
        hit = Hit(
            name, role, "rank", report.position.number, quote, {**fields}, report.count, line.stamp, host=line.host
        )
        if report.caught or report.logged:
            hit.fields["caught"] = 1
        if report.went_on:
            hit.fields["went_on"] = 1
        if report.error.type:
            hit.fields["type"] = report.error.type[:200]
        hit.rank, hit.local_rank, hit.task = line.rank, line.local_rank, line.task
        hit.before, hit.after = report.position.nearest_stamps(self._prefix)
        hit.outlived, hit.fatal = report.outlived, report.error.level > Level.ERROR
        return hit


def _of_the_last_program(final: list[ErrorReport], end: Position, stop: Position | None) -> list[ErrorReport]:
    """Leaves out the own errors of programs that the script ran before its last one.

    With no launcher, each uncaught exception ends one program.
    """
    own = [report for report in final if report.reason is Reason.OWN]
    if len(own) < 2:
        return final
    since = _last_failed_step(end)
    ends = [report for report in own if report.caught is False and not any(report.line.speaker)]
    for earlier, later in pairwise(ends):
        between = [
            report for report in final if earlier.position.number < report.position.number <= later.position.number
        ]
        if not all(report.chained for report in between) and (not stop or earlier.program != later.program):
            since = max(since, earlier.position.number)
    return (
        [report for report in final if report.position.number > since or report not in own]
        if own[-1].position.number > since
        else final
    )


def _last_failed_step(end: Position) -> int:
    """Returns the line after which the last step's output begins, or 0 unless another step failed shortly before."""
    data = end.data[-4 * AROUND : end.end]
    failures = srun_reports.failures([data], lambda start, stop: data[start:stop])
    return end.number - data.count(b"\n", failures[-2].stop) - 1 if len(failures) > 1 else 0


def _gives_a_reason(report: ErrorReport) -> bool:
    return report.reason is Reason.OWN or report.reason.may_be_the_machine


def _stands_alone(final: list[ErrorReport]) -> bool:
    """Whether these errors say enough. Those that only pass a failure on send the reader further back."""
    return any(
        report.reason not in (Reason.PASSED_ON, Reason.PEER) and report.error.level > Level.ERROR for report in final
    ) or any(report.reason is Reason.OWN for report in final)


def _lead(final: list[ErrorReport]) -> ErrorReport:
    """Picks the main error. It is the program's own reason, unless an error beside it points elsewhere."""

    def gravity(report: ErrorReport) -> Level:
        return min(report.error.level, Level.EXCEPTION)

    own = max(
        (report for report in final if report.reason is Reason.OWN),
        key=lambda report: (gravity(report), -report.first),
        default=None,
    )
    if own:
        at = final.index(own)
        first, last = at, at
        while first and final[first].chained:
            first -= 1
        while last + 1 < len(final) and final[last + 1].chained:
            last += 1
        chain = final[first : last + 1]
        own = next(report for report in reversed(chain) if report.reason is Reason.OWN)
        elsewhere = [report for report in chain if report.reason is Reason.PEER] + [
            report
            for report in final
            if (report.reason.may_be_the_machine and (gravity(report) >= gravity(own) or not own.error.type))
            or (report.reason is Reason.PEER and gravity(report) > gravity(own))
        ]
        return next(iter(elsewhere), own)
    order = [Reason.GPU, Reason.STORAGE, Reason.MACHINE, Reason.UNSTATED, Reason.PEER, Reason.PASSED_ON]
    return min(
        final,
        key=lambda report: (
            report.reason is Reason.PASSED_ON,
            -gravity(report),
            order.index(report.reason),
            report.first,
        ),
    )


def _worth(report: ErrorReport, lead: ErrorReport) -> tuple[object, ...]:
    """Returns a key by which the errors that are most worth showing beside the main one sort last."""
    return (
        report.reason is not Reason.PASSED_ON,
        report.error.level > Level.ERROR,
        -abs(report.position.number - lead.position.number),
    )
