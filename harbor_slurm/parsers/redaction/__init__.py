"""Takes secrets out of a job's text."""
