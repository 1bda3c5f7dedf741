"""Puts nodes under load, for a burn-in or before a job."""
