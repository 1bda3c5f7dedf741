"""Reads a job's inference servers from the site's Prometheus."""

from collections import defaultdict
from collections.abc import Mapping

from harbor_slurm.model.case import JOB, Job
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.model.records import Gap
from harbor_slurm.model.serving import MAX_SERVERS, Server, Serving
from harbor_slurm.telemetry import origins
from harbor_slurm.telemetry.inference import intervals, owners
from harbor_slurm.telemetry.inference.names import BY_MARKER, Dialect
from harbor_slurm.telemetry.inference.owners import Candidate
from harbor_slurm.telemetry.prometheus import Prometheus, RawSeries, joined
from harbor_slurm.telemetry.selectors import NodeMap, one_of, selector
from harbor_slurm.util.errors import NoAnswer

GAP_NAME = "inference"
LOOK_AROUND = 600  # before and after the job, for servers that outlive it
_SCRAPES_WORTH_A_QUERY = 8
_MAX_NAME = 200


def read(
    prometheus: Prometheus, job: Job, now: float, others: owners.Others = lambda _: ()
) -> tuple[Serving | None, list[Gap]]:
    """Returns the job's inference servers, or None if it has none, and a gap for whatever went wrong."""
    if job.start is None or not job.nodes or (job.end or now) <= job.start:
        return None, []
    reader = _Reader(prometheus, job, job.start, now, others)
    prometheus.warning = ""
    try:
        servers = reader.servers()
    except NoAnswer as error:
        servers = []
        reader.unseen.append(str(error))
    reader.unseen += filter(None, [prometheus.warning])
    gaps = [Gap(JOB, GAP_NAME, reader.start, reader.end, reason) for reason in dict.fromkeys(reader.unseen)]
    return Serving(servers) if servers else None, gaps


class _Reader:
    def __init__(self, prometheus: Prometheus, job: Job, start: float, now: float, others: owners.Others) -> None:
        self.others = others
        self.prometheus, self.deadline = prometheus, prometheus.deadline()
        self.start, self.end, self.now, self.running = start, job.end or now, now, not job.end
        self.nodes = NodeMap(prometheus.settings, job.nodes)
        self.job_label = prometheus.settings.job_label
        self.matchers = [self.nodes.matcher]
        if self.job_label:
            # The empty value takes in the servers that lack the label.
            ids = [job.id, job.id.removesuffix(f".{id_parts(job.id).step}"), str(job.raw_id or ""), ""]
            self.matchers.append(one_of(self.job_label, ids))
        self.unseen: list[str] = []

    def servers(self) -> list[Server]:
        markers = selector(BY_MARKER, *self.matchers)
        if not self.prometheus.labels(markers, self.start, self.end, self.deadline):
            return []
        until = max(self.end, min(self.end + LOOK_AROUND, self.now))
        every = self.prometheus.samples(markers, self.start - LOOK_AROUND, until, self.deadline)
        every, ambiguous = origins.of_one_host(self.prometheus, self.nodes, every, self.deadline)
        self.unseen += ambiguous
        own = self._own(every)
        if not own:
            return []
        first, last = min(candidate.lives[0][0] for candidate in own), max(candidate.lives[-1][-1] for candidate in own)
        edges = intervals.edges(first, last, self.running)
        pairs = [intervals.scrape_pairs(candidate, edges) for candidate in own]
        by_address = self._samples(own, sorted({at for some in pairs for pair in some for at in pair}))
        servers = []
        for candidate, its_pairs in zip(own, pairs, strict=True):
            series = [
                raw
                for raw in by_address[candidate.node, candidate.address]
                if _model(raw.labels, candidate.dialect) == candidate.model
            ]
            server = intervals.server(candidate, its_pairs, series)
            if server.intervals:
                servers.append(server)
            else:
                self.unseen.append(f"Prometheus has too few samples of the {server.kind} server on {server.node}")
        if any(_lacks_sizes(server) for server in servers):
            self.unseen.append("Prometheus has no sizes of the requests, so larger ones cannot be ruled out")
        return servers

    def _own(self, markers: list[RawSeries]) -> list[Candidate]:
        """Returns the servers that are this job's."""
        own = []
        for candidate in self._candidates(markers):
            candidate.lives = owners.own_lives(candidate, self.start, self.end)
            if not candidate.labelled and candidate.lives:
                others = self.others(candidate.node)
                sure = [life for life in candidate.lives if not owners.fits_another_job(life, others)]
                if len(sure) < len(candidate.lives):
                    self.unseen.append(
                        f"a server on {candidate.node} may be another job's, and is left out (see prometheus.job_label)"
                    )
                candidate.lives = sure
            if candidate.lives:
                own.append(candidate)
        crowded = owners.crowded_nodes(own)
        for node, addresses in crowded.items():
            self.unseen.append(
                f"{len(addresses)} inference servers ran on {node}, and no label tells which is this job's "
                "(see prometheus.job_label)"
            )
        own = [candidate for candidate in own if candidate.labelled or candidate.node not in crowded]
        if len(own) > MAX_SERVERS:
            self.unseen.append(f"only {MAX_SERVERS} of the job's {len(own)} inference servers were read")
        return own[:MAX_SERVERS]

    def _candidates(self, markers: list[RawSeries]) -> list[Candidate]:
        by_key: dict[tuple[str, str, str], Candidate] = {}
        dialects: dict[tuple[str, str], Dialect] = {}
        # Of a server's engines, the one seen longest dates its restarts.
        longest_first = sorted(markers, key=lambda series: -len(series.points))
        for marker, dialect in BY_MARKER.items():
            for series in longest_first:
                node, address = self._node_and_address(series)
                during = any(self.start <= at <= self.end for at, _ in series.points)
                if series.name != marker or not node or not during:
                    continue
                key = node, address, _model(series.labels, dialect)
                if dialects.setdefault((node, address), dialect) is dialect and key not in by_key:
                    labelled = bool(series.labels.get(self.job_label or ""))
                    by_key[key] = Candidate(*key, dialect, labelled, owners.lives_of(series.points))
        return [by_key[key] for key in sorted(by_key)]

    def _samples(self, own: list[Candidate], times: list[float]) -> dict[tuple[str, str], list[RawSeries]]:
        """Fetches samples only around the given times, which spares a long job millions of them."""
        names = {name for candidate in own for name in candidate.dialect.names}
        wanted = selector(names, *self.matchers, one_of("instance", (candidate.address for candidate in own)))
        scrape = max(candidate.scrape_seconds for candidate in own)
        spans: list[tuple[float, float]] = []
        for at in times:
            near = spans and at - spans[-1][1] < _SCRAPES_WORTH_A_QUERY * scrape
            spans.append((spans.pop()[0] if near else at - 1.5 * scrape, at))
        pieces = []
        for since, until in spans:
            pieces += self.prometheus.samples(wanted, since, until + scrape / 2, self.deadline)
        by_address = defaultdict(list)
        for series in joined(pieces):
            by_address[self._node_and_address(series)].append(series)
        return by_address

    def _node_and_address(self, series: RawSeries) -> tuple[str, str]:
        return self.nodes.node_of(series.labels) or "", series.labels.get("instance", "")


def _lacks_sizes(server: Server) -> bool:
    return all(interval.prompt_tokens is None and interval.inputs is None for interval in server.intervals)


def _model(labels: Mapping[str, str], dialect: Dialect) -> str:
    return "/".join(labels[label] for label in dialect.model_labels if label in labels)[:_MAX_NAME]
