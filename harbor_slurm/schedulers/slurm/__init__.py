"""Slurm's accounting and control."""
