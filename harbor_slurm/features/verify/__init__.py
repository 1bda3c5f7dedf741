"""`harbor verify`."""
