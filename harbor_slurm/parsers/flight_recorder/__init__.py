"""PyTorch's flight-recorder dumps: which ranks the others of a hung job wait for."""

from harbor_slurm.parsers.flight_recorder.dumps import MAX_BYTES, Dump, looks_like_one, read
from harbor_slurm.parsers.flight_recorder.summary import compare

__all__ = ["MAX_BYTES", "Dump", "compare", "looks_like_one", "read"]
