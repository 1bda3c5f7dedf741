"""Finds and reads a job's output on its node, as the job's owner."""
