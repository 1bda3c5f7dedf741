"""`harbor explain`: diagnoses loose files, or replays an evidence pack, with no cluster."""
