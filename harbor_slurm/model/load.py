"""What a burn-in measured."""

from msgspec import Struct


class Measurement(Struct, kw_only=True):
    """The result of one load test on one device."""

    test: str  # such as gemm, or dcgmi diag
    device: str | None = None  # None: the node as a whole
    model: str = ""  # only devices of one model are compared
    value: float | None = None  # more is better; None where the test only passes or fails
    unit: str = ""
    expected: float | None = None  # by its peers
    peers: int = 0
    problem: str | None = None
    loads_gpus: bool = True  # False: it ran on the CPU, and proves nothing of a GPU
