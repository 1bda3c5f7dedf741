"""Signed requests between Harbor's programs."""
