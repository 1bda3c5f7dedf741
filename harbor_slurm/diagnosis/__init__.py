"""Diagnoses stored jobs and nodes, and chooses which jobs to diagnose when nobody asks."""
