"""What goes into an evidence pack, and what is kept out of it."""
