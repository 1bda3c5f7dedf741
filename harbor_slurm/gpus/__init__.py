"""The GPU vendor seam, with a folder for each vendor."""
