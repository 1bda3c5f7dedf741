"""Takes one line of a log apart: its prefixes, its time, and whether it is an error."""
