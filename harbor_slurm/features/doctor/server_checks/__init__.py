"""The server's half of `harbor doctor`."""
