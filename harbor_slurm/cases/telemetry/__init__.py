"""Adds the site's exporters and BMCs to a case."""
