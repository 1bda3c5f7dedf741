"""Turns the digest of a job's output into events."""
