"""Follows each incident from its first finding to its verified repair."""
