"""A read-only client for Prometheus and compatible stores. It returns only samples that were really taken."""

import copy
import math
import ssl
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.model.records import Point
from harbor_slurm.telemetry.selectors import narrowed
from harbor_slurm.util import web
from harbor_slurm.util.errors import BadInput, NoAnswer

MAX_REPLY_BYTES = 16 << 20
MAX_POINTS = 3_000_000
CHUNK_SECONDS = 6 * 3600
SHORTEST_CHUNK_SECONDS = 60
BACK_OFF_SECONDS = 60  # for which a server that failed is not asked again
PROBE_SECONDS = 2
STANDS_FOR = 120  # seconds; no thinned sample is older than this
_SERVER_WIDE_STATUSES = {401, 403, 404, 405, 429}


class _TooMuch(NoAnswer):
    pass


class RawSeries(Struct):
    """One series, as Prometheus gives it."""

    labels: dict[str, str]
    points: list[Point]  # in order of time, and all finite

    @property
    def name(self) -> str:
        return self.labels.get("__name__", "")


def joined(pieces: Iterable[RawSeries]) -> list[RawSeries]:
    """Returns one series for each set of labels, from pieces that come in order of time."""
    whole: dict[frozenset[tuple[str, str]], RawSeries] = {}
    for piece in pieces:
        whole.setdefault(frozenset(piece.labels.items()), RawSeries(piece.labels, [])).points += piece.points
    return list(whole.values())


class _Result(Struct):
    metric: dict[str, str]
    values: list[tuple[float, str]] = []


class _Data(Struct):
    result: list[_Result] | None = None


class _Answer(Struct):
    status: str
    data: _Data | None = None
    error: str = ""
    warnings: list[str] | None = None
    is_partial: bool = msgspec.field(default=False, name="isPartial")  # a VictoriaMetrics cluster's way to say so


@dataclass
class _ServerState:
    """What all clients of one server know of it."""

    failure: str = ""
    backing_off_until: float = -math.inf
    answered: float = -math.inf
    tls: ssl.SSLContext | None = None


class Prometheus:
    """Queries one server, and raises only NoAnswer.

    Keep one for all jobs, since it remembers that the server is down.
    """

    def __init__(self, settings: PrometheusSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self.settings = settings
        self._clock = clock
        self._state = _ServerState()
        self._time_left = math.inf
        self.failures = 0
        self.warning = ""  # of the last reply that said it was partial

    def for_one_report(self, timeout_factor: float = 1) -> "Prometheus":
        """Returns a client that waits for so many timeouts in all, however many jobs the report holds."""
        client = copy.copy(self)
        client.settings = msgspec.structs.replace(self.settings, timeout=self.settings.timeout * timeout_factor)
        client._time_left, client.failures, client.warning = client.settings.timeout, 0, ""
        return client

    def probe(self) -> None:
        """Sends a trivial query with a short timeout, so that a server which hangs holds up no report for long."""
        if self._clock() - self._state.answered > BACK_OFF_SECONDS:
            timeout = min(max(self.settings.timeout / 5, PROBE_SECONDS), self.settings.timeout)
            self._query("vector(1)", time.time(), self._clock() + timeout, timeout)

    def deadline(self) -> float:
        """Returns the deadline to pass to every query that one report waits for."""
        return self._clock() + self.settings.timeout

    def labels(self, selector: str, since: float, until: float, deadline: float) -> list[dict[str, str]]:
        """Returns the labels of the series that have a sample in the period. The reply is small."""
        results = self._query(f"last_over_time({self._ranged(selector, until - since)})", until, deadline)
        return [result.metric for result in results]

    def samples(self, selector: str, since: float, until: float, deadline: float) -> list[RawSeries]:
        """Returns the samples from `since` to `until`, both included. If nothing matches, the list is empty."""
        by_labels: dict[frozenset[tuple[str, str]], RawSeries] = {}
        # Version 3 leaves out a sample at the very start of a range, and version 2 repeats it.
        done, chunk, count = since - 0.001, float(CHUNK_SECONDS), 0
        while done < until:
            end = min(done + chunk, until)
            try:
                results = self._query(self._ranged(selector, end - done), end, deadline)
            except _TooMuch:
                chunk = (end - done) / 4
                if chunk < SHORTEST_CHUNK_SECONDS:
                    raise
                continue
            for result in results:
                series = by_labels.setdefault(frozenset(result.metric.items()), RawSeries(result.metric, []))
                _extend(series.points, result.values, since, until)
                count += len(result.values)
            if count > MAX_POINTS:
                raise NoAnswer(self._says(f"has more than {MAX_POINTS:,} samples for one query"))
            done = end
        return [series for series in by_labels.values() if series.points]

    def thinned(self, selector: str, since: float, until: float, step: int, deadline: float) -> list[RawSeries]:
        """Returns the last real sample before each step. Its time is the step's, so it is late by up to one scrape."""
        expression = f"last_over_time({self._ranged(selector, STANDS_FOR)})[{math.ceil(until - since)}s:{step}s]"
        thinned = []
        for result in self._query(expression, until, deadline):
            thinned.append(RawSeries(result.metric, []))
            _extend(thinned[-1].points, result.values, since, until)
        return [series for series in thinned if series.points]

    def _ranged(self, selector: str, seconds: float) -> str:
        return f"{narrowed(selector, self.settings.match)}[{max(1, math.ceil(seconds * 1000))}ms]"

    def _query(self, expression: str, at: float, deadline: float, timeout: float | None = None) -> list[_Result]:
        began = self._clock()
        try:
            reply = self._send(expression, at, min(deadline, began + self._time_left), timeout)
            return self._results(reply)
        except NoAnswer as error:
            self.failures += not isinstance(error, _TooMuch)
            raise
        finally:
            self._time_left -= self._clock() - began

    def _results(self, reply: web.Reply) -> list[_Result]:
        if len(reply.body) > MAX_REPLY_BYTES:
            raise _TooMuch(self._says(f"sent a reply of more than {MAX_REPLY_BYTES >> 20} MiB"))
        if 300 <= reply.status < 400:
            raise self._back_off(f"redirects elsewhere (HTTP {reply.status}): set prometheus.url to the final address")
        if reply.status in (401, 403):
            raise self._back_off(f"refused Harbor's credentials (HTTP {reply.status})")
        try:
            answer = msgspec.json.decode(reply.body, type=_Answer)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            what = "a reply that is not the query API's JSON" if reply.body else "an empty reply"
            raise self._back_off(f"sent {what} (HTTP {reply.status})") from None
        if answer.status == "success" and answer.data is not None:
            self._state.answered = self._clock()
            if answer.warnings or answer.is_partial:
                why = _printable(answer.warnings[0]) if answer.warnings else "some of its storage did not answer"
                self.warning = self._says(f"answered only in part: {why}")
                self.failures += 1
            return answer.data.result or []
        error = _printable(answer.error)
        problem = f"refused a query (HTTP {reply.status}): {error}"
        if reply.status >= 500 or reply.status in _SERVER_WIDE_STATUSES:
            raise self._back_off(problem)
        raise (_TooMuch if "too many samples" in error else NoAnswer)(self._says(problem))

    def _send(self, expression: str, at: float, deadline: float, timeout: float | None) -> web.Reply:
        if self._clock() < self._state.backing_off_until:
            raise NoAnswer(self._state.failure)
        timeout = timeout or self.settings.timeout
        left = deadline - self._clock()
        late = f"did not answer within {timeout:g} s"
        if left <= 0:
            raise NoAnswer(self._says(late))
        form = urlencode({"query": expression, "time": f"{at:.3f}", "timeout": f"{math.ceil(left)}s"}, errors="replace")
        settings, state = self.settings, self._state
        url, headers = settings.url.rstrip("/") + "/api/v1/query", {"Content-Type": "application/x-www-form-urlencoded"}
        try:
            headers |= web.authorization(
                "the secret for Prometheus", settings.user, settings.password_file, settings.token_file
            )
            if state.tls is None and url.startswith("https://"):
                state.tls = web.tls_context(settings.ca_file, "Prometheus's ca_file")
            return web.post(url, form.encode(), headers, state.tls, left, MAX_REPLY_BYTES)
        except BadInput as error:
            raise NoAnswer(str(error)) from None
        except TimeoutError:
            # One large job that used up its own time says nothing about the server.
            raise (self._back_off(late) if left > timeout / 2 else NoAnswer(self._says(late))) from None
        except OSError as error:
            raise self._back_off(f"cannot be reached: {error.strerror or error}") from None

    def _says(self, problem: str) -> str:
        return f"Prometheus at {self.settings.url} {problem}"

    def _back_off(self, problem: str) -> NoAnswer:
        """Returns the error for a failure of the whole server, and stops asking that server for a while."""
        state = self._state
        state.failure, state.backing_off_until = self._says(problem), self._clock() + BACK_OFF_SECONDS
        return NoAnswer(state.failure)


def _printable(text: str) -> str:
    return "".join(letter for letter in text[:200] if letter.isprintable()) or "no reason given"


def _extend(points: list[Point], values: list[tuple[float, str]], since: float, until: float) -> None:
    for at, text in values:
        try:
            value = float(text)
        except ValueError:
            continue
        if math.isfinite(value) and since <= at <= until and (not points or at > points[-1][0]):
            points.append((at, value))
