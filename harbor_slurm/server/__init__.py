"""The HTTP server, and its stand-in for one machine."""
