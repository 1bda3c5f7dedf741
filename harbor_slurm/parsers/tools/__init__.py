"""Parsers for the output of hardware tools, one file for each."""
