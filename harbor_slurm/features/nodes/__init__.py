"""`harbor nodes` and `harbor accept`."""
