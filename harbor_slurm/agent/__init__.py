"""What runs on a compute node: the resident recorder, and the one-shot program that a hook starts without it."""
