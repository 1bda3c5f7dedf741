"""The checks that the server makes for `harbor doctor`."""
