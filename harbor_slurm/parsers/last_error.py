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
        said = sorted(self._said.values(), key=lambda one: one.spot.number)
        final = self._of_the_end(said, ending)
        if not any(_gives_a_reason(one) and not one.outlived for one in final):
            stops = [*filter(None, [stop]), *[one.spot for one in final if not one.outlived][:2]]
            seen = {one.spot.number for one in said}
            found = (self._last_words(one, seen, stopped=bool(stops)) for one in (*stops, end))
            final += next(filter(None, found), [])
            final = sorted([one for one in final if not one.outlived] or final, key=lambda one: one.spot.number)
        if not (final := final or ([] if said else self._bare_trace(end))):
            return []
        lead = _lead(_of_the_last_program(final, end, stop))
        others = sorted((one for one in final if one is not lead), key=lambda one: _worth(one, lead), reverse=True)
        related = list({one.message: one for one in others if one.message not in lead.message}.values())[:MOST_RELATED]
        related += self._just_before(lead, {one.spot.number for one in final})
        return [*self._for_each_speaker(lead), *(self._hit(one, RELATED, "context") for one in related)]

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
        for one in reversed(said):
            if not ErrorText(one, self._prefix).read():
                continue
            progress = ending.judge(one)[Kind.PROGRESS]
            if one.outlived:  # it counts after all if the job then failed with no other word
                one.reason = one.reason if progress or one.error.level > Level.ERROR else Reason.UNSTATED
                return final or [one] * (one.error.level > Level.ERROR or progress < BUFFERED)
            if final and one.went_on and not final[0].chained and _stands_alone(final):
                break
            final.insert(0, one)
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
    own = [one for one in final if one.reason is Reason.OWN]
    if len(own) < 2:
        return final
    since = _last_failed_step(end)
    ends = [one for one in own if one.caught is False and not any(one.line.speaker)]
    for earlier, later in pairwise(ends):
        between = [one for one in final if earlier.spot.number < one.spot.number <= later.spot.number]
        if not all(one.chained for one in between) and (not stop or earlier.program != later.program):
            since = max(since, earlier.spot.number)
    return [one for one in final if one.spot.number > since or one not in own] if own[-1].spot.number > since else final


def _last_failed_step(end: Spot) -> int:
    """The number of the line after which its output begins, where another has failed shortly before."""
    data = end.data[-4 * AROUND : end.end]
    failures = srun_reports.failures([data], lambda start, stop: data[start:stop])
    return end.number - data.count(b"\n", failures[-2].stop) - 1 if len(failures) > 1 else 0


def _gives_a_reason(one: Said) -> bool:
    return one.reason is Reason.OWN or one.reason.may_be_the_machine


def _stands_alone(final: list[Said]) -> bool:
    """Errors that only pass a failure on send the reader further back."""
    return any(
        one.reason not in (Reason.PASSED_ON, Reason.PEER) and one.error.level > Level.ERROR for one in final
    ) or any(one.reason is Reason.OWN for one in final)


def _lead(final: list[Said]) -> Said:
    """The program's own reason, unless an error beside it points elsewhere."""

    def gravity(one: Said) -> Level:
        return min(one.error.level, Level.EXCEPTION)

    own = max(
        (one for one in final if one.reason is Reason.OWN), key=lambda one: (gravity(one), -one.first), default=None
    )
    if own:
        at = final.index(own)
        first, last = at, at
        while first and final[first].chained:
            first -= 1
        while last + 1 < len(final) and final[last + 1].chained:
            last += 1
        chain = final[first : last + 1]
        own = next(one for one in reversed(chain) if one.reason is Reason.OWN)
        elsewhere = [one for one in chain if one.reason is Reason.PEER] + [
            one
            for one in final
            if (one.reason.may_be_the_machine and (gravity(one) >= gravity(own) or not own.error.type))
            or (one.reason is Reason.PEER and gravity(one) > gravity(own))
        ]
        return next(iter(elsewhere), own)
    order = [Reason.GPU, Reason.STORAGE, Reason.MACHINE, Reason.UNSTATED, Reason.PEER, Reason.PASSED_ON]
    return min(
        final, key=lambda one: (one.reason is Reason.PASSED_ON, -gravity(one), order.index(one.reason), one.first)
    )


def _worth(one: Said, lead: Said) -> tuple[object, ...]:
    return one.reason is not Reason.PASSED_ON, one.error.level > Level.ERROR, -abs(one.spot.number - lead.spot.number)
