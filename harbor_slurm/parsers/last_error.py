"""Finds the error that ended a program, among the lines that no pattern knows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from harbor_slurm.model.digest import Hit, Role
from harbor_slurm.parsers import error_lines, lines, srun_reports
from harbor_slurm.parsers.error_lines import Error, Kind, Level
from harbor_slurm.parsers.error_reasons import Reason, reason_of
from harbor_slurm.parsers.error_text import ErrorText, Said
from harbor_slurm.parsers.lines import Line
from harbor_slurm.parsers.outliving import BUFFERED, Ending
from harbor_slurm.parsers.prefixes import Prefix
from harbor_slurm.parsers.spots import AROUND, Spot, quoted

EXCEPTION, OWN_ERROR, SCRIPT_ERROR = "job.exception", "job.own_error", "job.script_error"
ERROR, ECHO, RELATED = "job.error", "job.runtime_error", "job.related"
GENERAL = (EXCEPTION, OWN_ERROR, SCRIPT_ERROR, ERROR, ECHO)
MOST_KEPT, MOST_RELATED, MOST_SPEAKERS = 300, 4, 200
MOST_ALIKE = 20  # errors that begin with the same words; later ones stand in for each other
LAST_WORDS = 6  # lines before a program stops, in which trouble counts without the word error
_THE_SHELLS = re.compile(r"^\S+: line \d+: |: command not found")
_A_FRAME = re.compile(r'\s*(?:File ".*", line \d|at \S+\(|#\d+ +0x|\[ ?\d+\] \S*\(|\w+::\S+$|\S+:\d+: in |\[C\]: in)')
_FIRST_WORDS = re.compile("[A-Za-z]{2,}")


class LastError:
    def __init__(self, prefix: Prefix, is_known: Callable[[Spot], bool]) -> None:
        """`is_known` tells whether a pattern has a line."""
        self._prefix, self._is_known = prefix, is_known
        self._said: dict[object, Said] = {}
        self._alike: Counter[tuple[str, ...]] = Counter()
        self.dropped = 0

    def note(self, spot: Spot, line: Line, shape: bytes) -> Said | None:
        error = error_lines.error_in(line.text)
        if not error or error.level is Level.TROUBLE:
            return None
        start = tuple(_FIRST_WORDS.findall(error.message)[:4])
        if shape not in self._said and len(self._alike) < 100 * MOST_KEPT:
            self._alike[start] += 1
        key = shape if shape in self._said or self._alike[start] <= MOST_ALIKE else start
        said = self._said.pop(key, None)
        if said is None:
            said = Said(spot, line, error, 0, spot.number, reason=reason_of(error.message, error.type))
        said.spot, said.line, said.error, said.count = spot.copied(), line, error, said.count + 1
        if len(said.speakers) < MOST_SPEAKERS:
            said.speakers.setdefault(line.speaker, (spot.number, line))
        self._said[key] = said
        if len(self._said) > MOST_KEPT:  # the latest ended the program; of the earlier, one with a reason may have
            older = list(self._said.items())[: MOST_KEPT // 2]
            older.sort(key=lambda item: (_gives_a_reason(item[1]), item[1].error.level, -item[1].first))
            self.dropped += sum(self._said.pop(key).count for key, _ in older[: MOST_KEPT // 4])
        return said

    def hits(self, end: Spot, ending: Ending, stop: Spot | None) -> list[Hit]:
        """`end` lies past the last line. `stop` is where a launcher or a signal first told of the program's end."""
        said = sorted(self._said.values(), key=lambda line: line.spot.number)
        final = self._of_the_end(said, ending)
        if not any(_gives_a_reason(line) and not line.outlived for line in final):
            stops = [*filter(None, [stop]), *[line.spot for line in final if not line.outlived][:2]]
            seen = {line.spot.number for line in said}
            found = (self._last_words(spot, seen, stopped=bool(stops)) for spot in (*stops, end))
            final += next(filter(None, found), [])
            final = sorted([line for line in final if not line.outlived] or final, key=lambda line: line.spot.number)
        if not (final := final or ([] if said else self._bare_trace(end))):
            return []
        lead = _lead(_of_the_last_program(final, end, stop))
        others = sorted((line for line in final if line is not lead), key=lambda line: _worth(line, lead), reverse=True)
        related = list({other.message: other for other in others if other.message not in lead.message}.values())[
            :MOST_RELATED
        ]
        related += self._just_before(lead, {line.spot.number for line in final})
        return [*self._for_each_speaker(lead), *(self._hit(line, RELATED, "context") for line in related)]

    def _just_before(self, lead: Said, seen: set[int]) -> Iterator[Said]:
        """What failed first is often told without the word error, or as a warning."""
        for spot in (spot for spot in islice(lead.spot.earlier(), 2) if spot.number not in seen):
            line = lines.of_job(spot.text, self._prefix)
            error = error_lines.error_in(line.text)
            failed = error and not lead.error.type and error_lines.says_it_failed(error.message)
            if failed or (lead.reason is not Reason.OWN and error_lines.warns_of_trouble(line.text)):
                yield Said(spot, line, Error(Level.TROUBLE, line.text))

    def _of_the_end(self, said: list[Said], ending: Ending) -> list[Said]:
        """Going back from the end, until the program is seen to have worked on."""
        final: list[Said] = []
        for line in reversed(said):
            if not ErrorText(line, self._prefix).read():
                continue
            progress = ending.judge(line)[Kind.PROGRESS]
            if line.outlived:  # it counts after all if the job then failed with no other word
                line.reason = line.reason if progress or line.error.level > Level.ERROR else Reason.UNSTATED
                return final or [line] * (line.error.level > Level.ERROR or progress < BUFFERED)
            if final and line.went_on and not final[0].chained and _stands_alone(final):
                break
            final.insert(0, line)
        return final

    def _last_words(self, stop: Spot, seen: set[int], stopped: bool) -> list[Said]:
        """Unless the program is known to have `stopped`, a word such as `missing` is too little."""
        ordinary, found = 0, list[Said]()
        for spot in islice(stop.earlier(), 40):
            line = lines.of_job(spot.text, self._prefix)
            error, kind = error_lines.error_in(line.text), error_lines.kind_of(line.text)
            ordinary += kind in (Kind.ORDINARY, Kind.LOGGED, Kind.PROGRESS)
            went_well = (ordinary > 1 or kind is Kind.LOGGED) and error_lines.went_well(line.text)
            if ordinary > 4 or len(found) == LAST_WORDS or went_well:
                break
            if not error or spot.number in seen or self._is_known(spot):
                continue
            is_near = ordinary <= 2 or error_lines.gives_an_errno(error.message)
            if error.level > Level.TROUBLE or (is_near and (stopped or error_lines.says_it_failed(error.message))):
                one = Said(spot, line, error, first=spot.number)
                found += [one] * ErrorText(one, self._prefix).read()
        return found

    def _bare_trace(self, end: Spot) -> list[Said]:
        """Output that ends in a stack trace, whose error is cut off or in words that are not known."""
        frames: list[Said] = []
        for spot in islice(end.earlier(), 60):
            line = lines.of_job(spot.text, self._prefix)
            message = error_lines.header_off(line.text)[1]
            one = Said(spot, line, Error(Level.ERROR, message), first=spot.number)
            if _A_FRAME.match(message):
                frames.append(one)
            elif (kind := error_lines.kind_of(line.text)) is not Kind.NEUTRAL:
                return ([one] if kind is Kind.ORDINARY else frames[:1]) * (len(frames) > 1)
        return frames[:1] * (len(frames) > 1)

    def _for_each_speaker(self, lead: Said) -> list[Hit]:
        if lead.reason is Reason.OWN:
            name = EXCEPTION if lead.error.type else SCRIPT_ERROR if _THE_SHELLS.search(lead.message) else OWN_ERROR
        else:
            name = ECHO if lead.reason is Reason.PEER else ERROR
        last = self._hit(lead, name, "echo" if name == ECHO else "cause")
        last.context = lead.spot.context(6)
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

    def _hit(self, one: Said, name: str, role: Role) -> Hit:
        line, fields = one.line, {"reason": one.reason.name.lower(), "level": one.error.level.name.lower()}
        quote = quoted(f"{line.whole} {one.more}", one.message) if one.error.message else quoted(one.more)
        hit = Hit(name, role, "rank", one.spot.number, quote, {**fields}, one.count, line.stamp, host=line.host)
        if one.caught or one.logged:
            hit.fields["caught"] = 1
        if one.went_on:
            hit.fields["went_on"] = 1
        if one.error.type:
            hit.fields["type"] = one.error.type[:200]
        hit.rank, hit.local_rank, hit.task = line.rank, line.local_rank, line.task
        hit.before, hit.after = one.spot.nearest_stamps(self._prefix)
        hit.outlived, hit.fatal = one.outlived, one.error.level > Level.ERROR
        return hit


def _of_the_last_program(final: list[Said], end: Spot, stop: Spot | None) -> list[Said]:
    """A script goes on after a program's own error. With no launcher, an uncaught exception ends one program."""
    own = [line for line in final if line.reason is Reason.OWN]
    if len(own) < 2:
        return final
    since = _last_failed_step(end)
    ends = [line for line in own if line.caught is False and not any(line.line.speaker)]
    for earlier, later in pairwise(ends):
        between = [line for line in final if earlier.spot.number < line.spot.number <= later.spot.number]
        if not all(line.chained for line in between) and (not stop or earlier.program != later.program):
            since = max(since, earlier.spot.number)
    return (
        [line for line in final if line.spot.number > since or line not in own]
        if own[-1].spot.number > since
        else final
    )


def _last_failed_step(end: Spot) -> int:
    """The number of the line after which its output begins, where another has failed shortly before."""
    data = end.data[-4 * AROUND : end.end]
    failures = srun_reports.failures([data], lambda start, stop: data[start:stop])
    return end.number - data.count(b"\n", failures[-2].stop) - 1 if len(failures) > 1 else 0


def _gives_a_reason(line: Said) -> bool:
    return line.reason is Reason.OWN or line.reason.may_be_the_machine


def _stands_alone(final: list[Said]) -> bool:
    """Errors that only pass a failure on send the reader further back."""
    return any(
        line.reason not in (Reason.PASSED_ON, Reason.PEER) and line.error.level > Level.ERROR for line in final
    ) or any(line.reason is Reason.OWN for line in final)


def _lead(final: list[Said]) -> Said:
    """The program's own reason, unless an error beside it points elsewhere."""

    def gravity(line: Said) -> Level:
        return min(line.error.level, Level.EXCEPTION)

    own = max(
        (line for line in final if line.reason is Reason.OWN),
        key=lambda line: (gravity(line), -line.first),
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
        own = next(line for line in reversed(chain) if line.reason is Reason.OWN)
        elsewhere = [line for line in chain if line.reason is Reason.PEER] + [
            line
            for line in final
            if (line.reason.may_be_the_machine and (gravity(line) >= gravity(own) or not own.error.type))
            or (line.reason is Reason.PEER and gravity(line) > gravity(own))
        ]
        return next(iter(elsewhere), own)
    order = [Reason.GPU, Reason.STORAGE, Reason.MACHINE, Reason.UNSTATED, Reason.PEER, Reason.PASSED_ON]
    return min(
        final, key=lambda line: (line.reason is Reason.PASSED_ON, -gravity(line), order.index(line.reason), line.first)
    )


def _worth(line: Said, lead: Said) -> tuple[object, ...]:
    return (
        line.reason is not Reason.PASSED_ON,
        line.error.level > Level.ERROR,
        -abs(line.spot.number - lead.spot.number),
    )
