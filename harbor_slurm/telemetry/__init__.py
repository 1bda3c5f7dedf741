"""Telemetry that a site already has, read as evidence."""
