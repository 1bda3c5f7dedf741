"""`harbor backup` and `harbor restore`."""
