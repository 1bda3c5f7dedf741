"""The centre's half of `harbor doctor`."""
