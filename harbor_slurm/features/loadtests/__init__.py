"""Puts nodes under load. It begins at `burn_in` for a drained node, and at `preflight` before a job.

`battery` and `pairs` are started on other nodes by their names, so another release must find them here.
"""
