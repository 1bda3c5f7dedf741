"""`harbor drain` and `harbor resume`."""
