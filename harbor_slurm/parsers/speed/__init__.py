"""Reads a job's speed from its output."""
