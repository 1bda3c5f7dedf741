"""Reads the telemetry that a site already has, from Prometheus and from BMCs."""
