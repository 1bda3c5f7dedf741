"""`harbor preflight`."""
