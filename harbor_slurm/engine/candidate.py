"""A candidate: one signature that matched on one part."""

from harbor_slurm.engine.matching import Candidate as Candidate
