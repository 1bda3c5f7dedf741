"""The checks that `harbor doctor` makes on the host where it runs."""
