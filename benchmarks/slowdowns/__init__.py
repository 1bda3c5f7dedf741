"""Simulated training jobs with known faults, diagnosed by the real collectors, store and signatures."""
