"""Diagnoses stored jobs and nodes: builds the case, runs the engine and caches the result."""
