"""Setting Harbor up on a site: `harbor init`, and what the offline installer adds."""
