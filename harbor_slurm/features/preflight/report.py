"""What `harbor preflight` reports."""

from msgspec import Struct


class Problem(Struct):
    """Something that is wrong with one of the job's nodes."""

    node: str | None
    device: str | None
    signature: str | None  # None: the bandwidth test found it, or the node hung
    summary: str
    excuse: str | None = None  # why it does not stop the job


class Gap(Struct):
    """Something that could not be checked."""

    nodes: list[str]
    reason: str


class PairSpeed(Struct):
    """One all-reduce between two nodes."""

    nodes: tuple[str, str]
    speed: float | None  # GB/s. 0: it failed; None: it did not start


class Bandwidth(Struct):
    """The results of `--bandwidth`."""

    tool: str | None
    usual: float | None  # GB/s
    pairs: list[PairSpeed]


class Report(Struct, kw_only=True):
    """The whole report. Its JSON is public: fields may be added, never removed or changed."""

    schema: int = 1
    job: str
    nodes: list[str] = []
    checked: list[str] = []
    faults: list[Problem] = []
    also: list[Problem] = []
    gaps: list[Gap] = []
    bandwidth: Bandwidth | None = None
    times_requeued: int = 0  # by earlier preflights, whose reports a new start overwrites
    excluded: list[str] = []
    requeue: bool = False
    not_requeued: str | None = None

    @property
    def bad_nodes(self) -> list[str]:
        return sorted({problem.node for problem in self.faults if problem.node})

    def add_gap(self, nodes: list[str], reason: str) -> None:
        """Records what could not be checked. Nodes with the same reason share one gap."""
        if same := next((gap for gap in self.gaps if gap.reason == reason), None):
            same.nodes += nodes
        else:
            self.gaps.append(Gap(list(nodes), reason))
