"""TRANSITION: use model.attempt.AttemptSummary."""

from harbor_slurm.model.attempt import AttemptSummary

Outcome = AttemptSummary
