"""Loads the patterns that turn log lines into events, and compiles them."""
