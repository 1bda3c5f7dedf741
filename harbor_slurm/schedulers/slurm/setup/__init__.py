"""Fits Harbor to a site's Slurm for `harbor init`, and checks the result for `harbor doctor`."""
