"""`harbor signatures`."""
