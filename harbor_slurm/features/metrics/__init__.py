"""The figures behind `/metrics`."""
