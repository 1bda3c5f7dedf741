"""What `harbor init` writes."""
