"""The scheduler seam, with a folder for each scheduler."""
