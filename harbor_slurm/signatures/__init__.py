"""Loads, tunes and tests the signatures."""
