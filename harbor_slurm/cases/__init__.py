"""Builds the case of a job or of nodes from the store."""
