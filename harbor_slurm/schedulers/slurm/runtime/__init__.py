"""Slurm as a compute node sees it: hooks, GRES, cgroups and jobs' output."""
