"""One file for each source of readings. A collector reads, and leaves the diagnosis to the server."""
