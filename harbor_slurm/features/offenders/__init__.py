"""`harbor offenders`."""
