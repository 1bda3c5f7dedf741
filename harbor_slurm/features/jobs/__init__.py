"""`harbor-job`."""
