"""Joins Slurm's records with the nodes' evidence."""
