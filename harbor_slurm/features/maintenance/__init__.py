"""`harbor maintenance`."""
