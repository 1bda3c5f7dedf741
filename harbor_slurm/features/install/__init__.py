"""Setting Harbor up on a site: `harbor init`, what the installer adds, and `harbor doctor`."""
