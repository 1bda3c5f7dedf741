"""Verdicts for where users already look: Slurm's failure mail, and AdminComment."""
