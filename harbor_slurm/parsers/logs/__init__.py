"""Scans a log, and turns the lines that matter into hits."""
