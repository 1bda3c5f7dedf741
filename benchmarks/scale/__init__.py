"""Drives a real `harbor serve` with simulated nodes and simulated Slurm programs."""
