"""`harbor doctor`: checks each link of an install, as seen from this host."""
