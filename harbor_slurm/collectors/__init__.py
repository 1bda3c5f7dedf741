"""One file for each source of readings. Collectors read and do not judge."""
