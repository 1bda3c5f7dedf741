"""The HTTP server, its background tasks, and what takes their place on one machine."""
