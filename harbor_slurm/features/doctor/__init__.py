"""`harbor doctor`: checks each link of an install, from this host and from the server."""
