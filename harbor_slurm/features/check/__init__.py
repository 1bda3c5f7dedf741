"""`harbor check`."""
